/* Puts numbers in rising order. None may be NaN. */
#ifndef INCR_COMMON_SORT_H
#define INCR_COMMON_SORT_H

#include <stdlib.h>

static inline int incr_order_of_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline void incr_sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, incr_order_of_doubles);
}

#endif
