/* Evaluates a formula on a box of cells. It leaves each cell's value, or else one number for each
 * work-group. A group takes whole rows. */
#define MAX_GROUP_ITEMS 256 /* as in shape.h */

/* As enum incr_grid_reduction. */
enum {
    SUM,
    MIN,
    MAX,
    MAX_CHANGE,
    L2_NORM
};

/* As in formula.h. */
struct incr_code {
    real constants[8 * INCR_FORMULA_CONSTANTS / sizeof(real)];
    unsigned char bytes[INCR_FORMULA_BYTES];
};

real combine(int reduction, real a, real b)
{
    if (reduction == SUM || isnan(a) || isnan(b))
        return a + b;
    if (reduction == L2_NORM) /* squares would leave the range of a float */
        return hypot(a, b);
    return reduction == MIN ? fmin(a, b) : fmax(a, b);
}

#define FOUR(X, p) X(p##0) X(p##1) X(p##2) X(p##3)
#define SIXTEEN(X, p) FOUR(X, p##0) FOUR(X, p##1) FOUR(X, p##2) FOUR(X, p##3)
#define ALL_OPERANDS(X) SIXTEEN(X, low) SIXTEEN(X, high)
#define DECLARE(name) __global const real *name,
#define LIST(name) operands[listed++] = name;

/* The code and the list are in local memory, since an index that varies would make each work-item
 * copy the whole argument. */
__kernel void query(__global real *answers, ALL_OPERANDS(DECLARE) struct incr_code given,
                    struct incr_grid_box box, int reduction)
{
    __local real results[MAX_GROUP_ITEMS];
    __local struct incr_code code;
    __global const real *__local operands[INCR_FORMULA_OPERANDS];
    const int item = get_local_id(0);
    if (item == 0) {
        int listed = 0;
        ALL_OPERANDS(LIST)
        code = given;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    real result = reduction == MIN ? INFINITY : reduction == MAX ? -INFINITY : 0;
    for (int row = get_group_id(1); row < box.count[1] * box.count[2]; row += get_num_groups(1)) {
        const int y = row % (int)box.count[1], z = row / (int)box.count[1];
        for (int x = item; x < box.count[0]; x += get_local_size(0)) {
            const real value = evaluate(code.bytes, code.constants, operands,
                                        box.start + x + y * box.stride[1] + z * box.stride[2],
                                        box.first[0] + x, box.first[1] + y, box.first[2] + z);
            if (reduction == INCR_EACH_VALUE)
                answers[row * box.count[0] + x] = value;
            else
                result = combine(reduction, result, value);
        }
    }
    results[item] = result;
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < gap)
            results[item] = combine(reduction, results[item], results[item + gap]);
    }
    if (item == 0 && box.count[0] > 0 && reduction != INCR_EACH_VALUE)
        answers[get_group_id(1)] = results[0];
}
