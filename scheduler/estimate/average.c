#include "scheduler/estimate/average.h"

#include "scheduler/estimate/constants.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

void incr_average_restart(struct incr_average *average, double sample)
{
    average->lowest = average->samples ? fmin(average->lowest, sample) : sample;
    average->mean = sample;
    average->weight = 1;
    average->outliers = 0;
    average->samples += average->samples < UINT32_MAX;
}

/* Two like outliers in a row, or three of any size on one side, are a new level. */
static bool confirms_change(struct incr_average *average, double sample, int side)
{
    const bool follows = average->outliers * side > 0;
    const bool alike = follows && fabs(log(sample / average->suspect)) < OUTLIER_MIN_LOG;
    average->outliers = follows ? average->outliers + side : side;
    average->suspect = sample;
    return alike || abs(average->outliers) >= 3;
}

/* Steady samples need a short memory to give a good mean, and scattered ones a long one. */
static void blend(struct incr_average *average, double log_ratio)
{
    const double memory = average->spread > SCATTERED_SPREAD ? LONG_MEMORY : SHORT_MEMORY;
    average->weight = fmin(average->weight + 1, memory);
    average->samples += average->samples < UINT32_MAX;
    average->spread += (fabs(log_ratio) - average->spread) / fmin(average->samples, SHORT_MEMORY);
    average->mean *= 1 + expm1(log_ratio) / average->weight;
    average->lowest = fmin(average->lowest, average->mean);
}

enum incr_verdict incr_average_add(struct incr_average *average, double sample)
{
    if (!average->samples) {
        incr_average_restart(average, sample);
        return INCR_SAMPLE_EARLY;
    }
    const double log_ratio = log(sample / average->mean);
    const double limit = fmax(OUTLIER_MIN_LOG, OUTLIER_SPREADS * average->spread);
    if (fabs(log_ratio) <= limit) {
        average->outliers = 0;
        blend(average, log_ratio);
        return INCR_SAMPLE_ORDINARY;
    }
    if (log_ratio < 0 && average->samples < WARM_UP_SAMPLES) {
        incr_average_restart(average, sample);
        return INCR_SAMPLE_EARLY;
    }
    if (confirms_change(average, sample, log_ratio > 0 ? 1 : -1)) {
        incr_average_restart(average, sample);
        return INCR_SAMPLE_CHANGE;
    }
    blend(average, copysign(fmin(fabs(log_ratio), limit + OUTLIER_MIN_LOG), log_ratio));
    return INCR_SAMPLE_DOUBTED;
}

double incr_average_uncertainty(const struct incr_average *average)
{
    if (!average->samples)
        return INFINITY;
    return (average->spread + 1.0 / ((double)average->samples * average->samples)) /
           sqrt(average->weight);
}
