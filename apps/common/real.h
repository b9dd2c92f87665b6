/* An array of floats or of doubles, as --precision chose, read and written as doubles. */
#ifndef INCR_COMMON_REAL_H
#define INCR_COMMON_REAL_H

#include <stdbool.h>
#include <stddef.h>

static inline size_t incr_real_bytes(bool single_precision)
{
    return single_precision ? sizeof(float) : sizeof(double);
}

static inline double incr_real_get(const void *values, bool single_precision, size_t index)
{
    return single_precision ? ((const float *)values)[index] : ((const double *)values)[index];
}

static inline void incr_real_set(void *values, bool single_precision, size_t index, double value)
{
    if (single_precision)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

#endif
