#include "codelets/grid/formula.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIBE(name, text, precedence, arity, result)                                            \
    [INCR_DO_##name] = {text, precedence, arity},
static const struct {
    const char *text;
    int precedence, arity;
} operations[] = {INCR_OPERATIONS(DESCRIBE)};

static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

enum {
    UNARY_PRECEDENCE = 8,
    MAX_NESTING = 100
};

struct parser {
    struct incr_formula *formula;
    const struct incr_fields *fields;
    const char *at;
    const char *mistake; /* the first; nothing is read after it */
    int length, depth, constant_count, nesting;
};

static void fail(struct parser *parser, const char *mistake)
{
    if (!parser->mistake)
        parser->mistake = mistake;
}

static bool take(struct parser *parser, const char *text)
{
    if (parser->mistake)
        return false;
    parser->at += strspn(parser->at, " \t\r\n");
    const bool is_next = strncmp(parser->at, text, strlen(text)) == 0;
    parser->at += is_next ? strlen(text) : 0;
    return is_next;
}

#define EXPECT(parser, text) (take(parser, text) ? (void)0 : fail(parser, "expected `" text "`"))

static void emit(struct parser *parser, int instruction)
{
    parser->depth += instruction >= INCR_PUSH_PLACE ? 1 : 1 - operations[instruction].arity;
    if (parser->depth > INCR_FORMULA_DEPTH)
        fail(parser, "it is nested too deeply");
    if (parser->length + 1 == INCR_FORMULA_BYTES)
        fail(parser, "it has more than 255 values and operations");
    if (!parser->mistake)
        parser->formula->code.bytes[parser->length++] = (unsigned char)instruction;
}

/* The program's locale may have a decimal comma. */
static void parse_number(struct parser *parser)
{
    char *end = (char *)parser->at;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const double number = plain ? strtod_l(parser->at, &end, plain) : 0;
    if (plain)
        freelocale(plain);
    if (end == parser->at)
        fail(parser, "expected a number");
    if (parser->constant_count == INCR_FORMULA_CONSTANTS)
        fail(parser, "it has more than 32 numbers");
    if (parser->mistake)
        return;
    parser->at = end;
    if (parser->formula->cell_bytes == sizeof(float))
        parser->formula->code.constants.floats[parser->constant_count] = (float)number;
    else
        parser->formula->code.constants.doubles[parser->constant_count] = number;
    emit(parser, INCR_PUSH_CONSTANT + parser->constant_count++);
}

/* A word, or any name in single quotes. Returns its field, or -1. */
static int take_field(struct parser *parser)
{
    const bool is_quoted = take(parser, "") && *parser->at == '\'';
    const char *name = parser->at + is_quoted;
    const size_t bytes = is_quoted ? strcspn(name, "'") : strspn(name, LETTERS);
    for (int field = 0; (!is_quoted || name[bytes]) && field < parser->fields->count; field++) {
        const char *known = parser->fields->list[field].name;
        if (strlen(known) == bytes && memcmp(known, name, bytes) == 0) {
            parser->at = name + bytes + is_quoted;
            return field;
        }
    }
    return -1;
}

static void push_operand(struct parser *parser, int field, bool is_previous)
{
    struct incr_formula *formula = parser->formula;
    int number = 0;
    while (number < formula->operand_count &&
           (formula->operands[number].field != field ||
            formula->operands[number].is_previous != is_previous))
        number++;
    if (number == INCR_FORMULA_OPERANDS) {
        fail(parser, "it reads more than 32 fields and previous levels");
        return;
    }
    formula->operand_count += number == formula->operand_count;
    formula->operands[number] = (struct incr_operand){field, is_previous};
    emit(parser, INCR_PUSH_OPERAND + number);
}

static void parse_previous(struct parser *parser)
{
    const char *start = parser->at;
    const int field = take_field(parser);
    if (field >= 0 && parser->fields->list[field].flags & INCR_GRID_PREVIOUS) {
        push_operand(parser, field, incr_carries_previous(&parser->fields->list[field]));
    } else {
        parser->at = start;
        fail(parser, "expected a field with INCR_GRID_PREVIOUS");
    }
    EXPECT(parser, ")");
}

/* A name and its opening bracket. */
static bool take_call(struct parser *parser, const char *name)
{
    const char *start = parser->at;
    if (take(parser, name) && take(parser, "("))
        return true;
    parser->at = start;
    return false;
}

static void parse_name(struct parser *parser)
{
    const int field = take_field(parser);
    if (field >= 0)
        push_operand(parser, field, false);
    else if (strspn(parser->at, LETTERS) == 1 && *parser->at >= 'x')
        emit(parser, INCR_PUSH_PLACE + *parser->at++ - 'x');
    else
        fail(parser, "expected a number, a field, x, y, z or a known function");
}

static void parse_expression(struct parser *parser, int least_precedence);

static bool parse_call(struct parser *parser)
{
    for (int function = INCR_DO_FABS; function < INCR_PUSH_PLACE; function++) {
        if (!take_call(parser, operations[function].text))
            continue;
        parse_expression(parser, 1);
        if (operations[function].arity == 2) {
            EXPECT(parser, ",");
            parse_expression(parser, 1);
        }
        EXPECT(parser, ")");
        emit(parser, function);
        return true;
    }
    return false;
}

static void parse_value(struct parser *parser)
{
    if (take(parser, "-") || take(parser, "!") || take(parser, "+")) {
        const char sign = parser->at[-1];
        parse_expression(parser, UNARY_PRECEDENCE);
        if (sign != '+')
            emit(parser, sign == '-' ? INCR_DO_NEGATE : INCR_DO_NOT);
    } else if (take(parser, "(")) {
        parse_expression(parser, 1);
        EXPECT(parser, ")");
    } else if (strspn(parser->at, "0123456789.") > 0) {
        parse_number(parser);
    } else if (take_call(parser, "previous")) {
        parse_previous(parser);
    } else if (!parse_call(parser) && !parser->mistake) {
        parse_name(parser);
    }
}

/* Returns INCR_DO_END if none follows. */
static int take_operator(struct parser *parser, int least_precedence)
{
    for (int next = INCR_DO_CHOOSE; operations[next].precedence > 0; next++)
        if (operations[next].precedence >= least_precedence && take(parser, operations[next].text))
            return next;
    return INCR_DO_END;
}

static void parse_expression(struct parser *parser, int least_precedence)
{
    if (++parser->nesting > MAX_NESTING)
        fail(parser, "it is nested too deeply");
    if (!parser->mistake)
        parse_value(parser);
    for (int next; (next = take_operator(parser, least_precedence)) != INCR_DO_END;) {
        if (next == INCR_DO_CHOOSE) {
            parse_expression(parser, 1);
            EXPECT(parser, ":");
        }
        parse_expression(parser, operations[next].precedence + (next != INCR_DO_CHOOSE));
        emit(parser, next);
    }
    parser->nesting--;
}

const char *incr_formula_parse(struct incr_formula *formula, const struct incr_fields *fields,
                               const char **text)
{
    *formula = (struct incr_formula){.cell_bytes = formula->cell_bytes};
    struct parser parser = {formula, fields, .at = *text};
    parse_expression(&parser, 1);
    if (*parser.at)
        fail(&parser, "expected one of C's operators for real numbers");
    *text = parser.at;
    return parser.mistake;
}

static void push(const struct incr_formula *formula, int instruction, const void *const *operands,
                 int64_t index, const int64_t *cell, int count, double *values)
{
    const bool is_single = formula->cell_bytes == sizeof(float);
    const int operand = instruction - INCR_PUSH_OPERAND,
              constant = instruction - INCR_PUSH_CONSTANT;
    if (operand >= 0 && !is_single) {
        memcpy(values, (const double *)operands[operand] + index, (size_t)count * sizeof *values);
    } else if (operand >= 0) {
        for (int i = 0; i < count; i++)
            values[i] = ((const float *)operands[operand])[index + i];
    } else {
        const double first = constant < 0 ? (double)cell[instruction - INCR_PUSH_PLACE]
                             : is_single  ? formula->code.constants.floats[constant]
                                          : formula->code.constants.doubles[constant];
        for (int i = 0; i < count; i++)
            values[i] = instruction == INCR_PUSH_PLACE ? first + i : first;
    }
}

#define APPLY(name, text, precedence, arity, result)                                               \
    case INCR_DO_##name:                                                                           \
        for (int i = 0; i < count; i++) {                                                          \
            const double a = stack[0][i], b = stack[(arity) > 1][i], c = stack[(arity)-1][i];      \
            (void)b, (void)c;                                                                      \
            stack[0][i] = (result);                                                                \
        }                                                                                          \
        break;

// NOLINTNEXTLINE(readability-function-size): a macro makes the cases
static void apply(int operation, double stack[][INCR_FORMULA_CELLS], int count)
{
    switch (operation) {
        INCR_OPERATIONS(APPLY)
    }
}

/* Floats are rounded after each operation, as on a device, so that both compare alike. */
void incr_formula_evaluate(const struct incr_formula *formula, const void *const *operands,
                           int64_t index, const int64_t *cell, int count, double *values)
{
    double stack[INCR_FORMULA_DEPTH][INCR_FORMULA_CELLS];
    int depth = 0;
    for (const unsigned char *next = formula->code.bytes; *next != INCR_DO_END; next++) {
        if (*next >= INCR_PUSH_PLACE) {
            push(formula, *next, operands, index, cell, count, stack[depth++]);
            continue;
        }
        depth -= operations[*next].arity - 1;
        apply(*next, stack + depth - 1, count);
        for (int i = 0; formula->cell_bytes == sizeof(float) && i < count; i++)
            stack[depth - 1][i] = (float)stack[depth - 1][i];
    }
    memcpy(values, stack[0], (size_t)count * sizeof *values);
}
