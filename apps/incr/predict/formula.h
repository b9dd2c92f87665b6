/* A count that depends on the size n, such as "2*n^2 + n/16*log2(n) - 1". */
#ifndef INCR_PREDICT_FORMULA_H
#define INCR_PREDICT_FORMULA_H

/* Knows numbers, n, + - * / ^, brackets and log2(). Returns NaN for anything else. */
double incr_formula_value(const char *formula, double n);

#endif
