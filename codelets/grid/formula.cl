/* What an expression over the fields is compiled to: the code of a stack machine, a byte for each
 * instruction. This is C, OpenCL C and CUDA. To get the devices' evaluation, an includer defines
 * INCR_EVALUATE as its head, INCR_LOCAL and INCR_GLOBAL as the address spaces, and `real`. */
#ifndef INCR_GRID_FORMULA_CL
#define INCR_GRID_FORMULA_CL

/* Each has a name, its text, its precedence if it stands between two values, how many values it
 * takes, and its result from a, b and c. Unlike C's, fmin and fmax keep a NaN. */
#define INCR_OPERATIONS(X)                                                                         \
    X(CHOOSE, "?", 1, 3, a != 0 ? b : c)                                                           \
    X(OR, "||", 2, 2, a != 0 || b != 0)                                                            \
    X(AND, "&&", 3, 2, a != 0 && b != 0)                                                           \
    X(EQUAL, "==", 4, 2, a == b)                                                                   \
    X(UNEQUAL, "!=", 4, 2, a != b)                                                                 \
    X(AT_MOST, "<=", 5, 2, a <= b)                                                                 \
    X(AT_LEAST, ">=", 5, 2, a >= b)                                                                \
    X(LESS, "<", 5, 2, a < b)                                                                      \
    X(GREATER, ">", 5, 2, a > b)                                                                   \
    X(ADD, "+", 6, 2, a + b)                                                                       \
    X(SUBTRACT, "-", 6, 2, a - b)                                                                  \
    X(MULTIPLY, "*", 7, 2, (a) * (b))                                                              \
    X(DIVIDE, "/", 7, 2, a / b)                                                                    \
    X(NEGATE, "-", 0, 1, -a)                                                                       \
    X(NOT, "!", 0, 1, a == 0)                                                                      \
    X(FABS, "fabs", 0, 1, fabs(a))                                                                 \
    X(SQRT, "sqrt", 0, 1, sqrt(a))                                                                 \
    X(EXP, "exp", 0, 1, exp(a))                                                                    \
    X(LOG, "log", 0, 1, log(a))                                                                    \
    X(SIN, "sin", 0, 1, sin(a))                                                                    \
    X(COS, "cos", 0, 1, cos(a))                                                                    \
    X(FMIN, "fmin", 0, 2, a != a || a < b ? a : b)                                                 \
    X(FMAX, "fmax", 0, 2, a != a || a > b ? a : b)                                                 \
    X(HYPOT, "hypot", 0, 2, hypot(a, b))                                                           \
    X(POW, "pow", 0, 2, pow(a, b))

#define INCR_OPERATION_NAME(name, text, precedence, arity, result) INCR_DO_##name,

enum {
    INCR_FORMULA_BYTES = 256,
    INCR_FORMULA_DEPTH = 16,
    INCR_FORMULA_OPERANDS = 32,
    INCR_FORMULA_CONSTANTS = 32
};

/* A push is one of the last three, plus the number of what is pushed. */
enum {
    INCR_DO_END,
    INCR_OPERATIONS(INCR_OPERATION_NAME) INCR_PUSH_PLACE,
    INCR_PUSH_CONSTANT = INCR_PUSH_PLACE + 3,
    INCR_PUSH_OPERAND = INCR_PUSH_CONSTANT + INCR_FORMULA_CONSTANTS
};

/* In place of an enum incr_grid_reduction: every cell's value is wanted. */
enum {
    INCR_EACH_VALUE = -1
};
#endif

#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#define INCR_EVALUATE real evaluate
#define INCR_LOCAL __local
#define INCR_GLOBAL __global
#endif

#ifdef INCR_EVALUATE
#define INCR_OPERATION_CASE(name, text, precedence, arity, result)                                 \
    case INCR_DO_##name:                                                                           \
        below -= (arity)-1;                                                                        \
        a = (arity) > 1 ? stack[below] : c;                                                        \
        b = (arity) > 2 ? stack[below + 1] : c;                                                    \
        c = (result);                                                                              \
        break;

/* The value at index i of the operands, which is cell (x, y, z). The stack's top stays in `c`. */
INCR_EVALUATE(INCR_LOCAL const unsigned char *code, INCR_LOCAL const real *constants,
              INCR_GLOBAL const real *INCR_LOCAL const *operands, long i, long x, long y, long z)
{
    real stack[INCR_FORMULA_DEPTH], a = 0, b = 0, c = 0;
    for (int below = -1, next; (next = *code++) != INCR_DO_END;) {
        if (next < INCR_PUSH_PLACE) {
            switch (next) {
                INCR_OPERATIONS(INCR_OPERATION_CASE)
            }
            continue;
        }
        if (below++ >= 0)
            stack[below - 1] = c;
        if (next >= INCR_PUSH_OPERAND)
            c = operands[next - INCR_PUSH_OPERAND][i];
        else if (next >= INCR_PUSH_CONSTANT)
            c = constants[next - INCR_PUSH_CONSTANT];
        else
            c = next == INCR_PUSH_PLACE ? x : next == INCR_PUSH_PLACE + 1 ? y : z;
    }
    return c;
}
#endif
