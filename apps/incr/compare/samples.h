/* The figures from one column's runs. */
#ifndef INCR_COMPARE_SAMPLES_H
#define INCR_COMPARE_SAMPLES_H

#include <stddef.h>

enum {
    INCR_MAX_RUNS = 1000
};

struct incr_samples {
    size_t count;
    double values[INCR_MAX_RUNS]; /* in the order of the runs */
};

struct incr_spread {
    double median, min, max;
};

/* Needs at least one sample. */
struct incr_spread incr_samples_spread(const struct incr_samples *samples);

enum incr_difference {
    INCR_DIFFERENCE_UNKNOWN, /* too few runs to tell */
    INCR_DIFFERENCE_NOISE,
    INCR_DIFFERENCE_REAL,
};

enum incr_difference incr_samples_differ(const struct incr_samples *a,
                                         const struct incr_samples *b);

#endif
