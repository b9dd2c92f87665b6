/* A running average of durations that distrusts its samples. */
#ifndef INCR_ESTIMATE_AVERAGE_H
#define INCR_ESTIMATE_AVERAGE_H

#include <stdint.h>

/* All zero is an average with no sample. */
struct incr_average {
    double mean;
    double lowest;    /* the best level that the mean has held */
    float spread;     /* mean of |log(sample / mean)| */
    float suspect;    /* the latest outlier */
    uint32_t samples; /* all that were ever added */
    uint16_t weight;  /* those that the present level rests on, up to a cap */
    int16_t outliers; /* in a row: positive above the mean, negative below */
};

enum incr_verdict {
    INCR_SAMPLE_ORDINARY,
    INCR_SAMPLE_DOUBTED, /* an outlier, which barely moved the mean */
    INCR_SAMPLE_EARLY,   /* the first, or one that replaced a warm-up */
    INCR_SAMPLE_CHANGE,  /* it confirmed a new level, which the mean now holds */
};

/* `sample` must be above zero. */
enum incr_verdict incr_average_add(struct incr_average *average, double sample);

/* Drops the present level for `sample`, for a caller who knows that the level is out of date. */
void incr_average_restart(struct incr_average *average, double sample);

/* The relative uncertainty of the mean, as opposed to the spread of single samples. */
double incr_average_uncertainty(const struct incr_average *average);

#endif
