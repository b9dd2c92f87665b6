#include "apps/incr/predict/formula.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* This also bounds the depth of the recursion. */
enum {
    MAX_LETTERS = 1000
};

struct parser {
    const char *rest;
    double n;
};

static bool take(struct parser *parser, const char *word)
{
    parser->rest += strspn(parser->rest, " \t");
    const bool found = strncmp(parser->rest, word, strlen(word)) == 0;
    parser->rest += found ? strlen(word) : 0;
    return found;
}

static double sum(struct parser *parser);

static double bracketed(struct parser *parser)
{
    const double value = sum(parser);
    return take(parser, ")") ? value : NAN;
}

static double operand(struct parser *parser)
{
    if (take(parser, "("))
        return bracketed(parser);
    if (take(parser, "log2("))
        return log2(bracketed(parser));
    if (take(parser, "n") || take(parser, "N"))
        return parser->n;
    const char *start = parser->rest;
    char *end;
    const double value = strtod(start, &end);
    parser->rest = end;
    return end == start ? NAN : value;
}

static double power(struct parser *parser)
{
    const double base = operand(parser);
    if (!take(parser, "^"))
        return base;
    const double exponent = power(parser);
    return isnan(base + exponent) ? NAN : pow(base, exponent);
}

static double product(struct parser *parser)
{
    for (double value = power(parser);;) {
        if (take(parser, "*"))
            value *= power(parser);
        else if (take(parser, "/"))
            value /= power(parser);
        else
            return value;
    }
}

static double sum(struct parser *parser)
{
    for (double value = product(parser);;) {
        if (take(parser, "+"))
            value += product(parser);
        else if (take(parser, "-"))
            value -= product(parser);
        else
            return value;
    }
}

double incr_formula_value(const char *formula, double n)
{
    if (strlen(formula) > MAX_LETTERS)
        return NAN;
    struct parser parser = {formula, n};
    const double value = sum(&parser);
    return *parser.rest ? NAN : value;
}
