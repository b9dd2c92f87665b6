/* The curve is the policy's own. This file weighs the points for it, and adds the interval. */
#include "apps/incr/predict/series.h"

#include "apps/common/memory.h"
#include "apps/common/sort.h"
#include "scheduler/estimate/fit.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Relative: the least noise of any timing, and that of a series too short to show its own. */
static const double LEAST_NOISE = 0.005, UNSEEN_NOISE = 0.05;
/* What no fit can see coming, for each doubling beyond the data: caches, clocks, memory limits. */
static const double DRIFT_PER_OCTAVE = 0.015;
/* A size is far beyond this many doublings, and from there on each adds more. */
static const double FAR_OCTAVES = 3, FAR_DRIFT_PER_OCTAVE = 0.1;
/* Another power is ruled out once its error is this many times the best one's. */
static const double PLAUSIBLE_ERROR = 1.5, POWER_STEP = 0.25;
/* A point this many typical residuals from the curve keeps half its weight. */
static const double OUTLIER_RESIDUALS = 4;

enum {
    ENOUGH_SIZES = 4, /* one more than the curve has parameters */
    REWEIGHINGS = 4
};

static int by_size(const void *left, const void *right)
{
    return incr_order_of_doubles(&((const struct incr_measurement *)left)->size,
                                 &((const struct incr_measurement *)right)->size);
}

/* Sizes within a hundredth of each other count as one. */
static size_t distinct_sizes(const struct incr_series *series)
{
    size_t count = 1;
    double last = series->measurements[0].size;
    for (size_t i = 1; i < series->count; i++) {
        if (series->measurements[i].size > 1.01 * last) {
            last = series->measurements[i].size;
            count++;
        }
    }
    return count;
}

static bool has_unit(const struct incr_series *series, const char *unit)
{
    return series->unit && strcmp(series->unit, unit) == 0;
}

/* The mean logarithm of the times at one size. */
static double log_time_at(const struct incr_series *series, double size)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (fabs(series->measurements[i].size / size - 1) <= 0.01) {
            sum += log(series->measurements[i].seconds);
            count++;
        }
    }
    return sum / count;
}

/* The slope of the larger sizes on a logarithmic plot, to the nearest half; for flops, 1. */
static double prior_power(const struct incr_series *series)
{
    const struct incr_measurement *last = &series->measurements[series->count - 1];
    const struct incr_measurement *first = &series->measurements[(series->count - 1) / 2];
    while (first > series->measurements && 1.5 * first->size > last->size)
        first--;
    if ((series->unit ? M_SQRT2 : 1.2) * first->size > last->size)
        return 1;
    const double slope = (log_time_at(series, last->size) - log_time_at(series, first->size)) /
                         log(last->size / first->size);
    const double power = has_unit(series, "flops") ? 1 : fmax(1, round(2 * slope) / 2);
    /* A lower power could not pass through two sizes, and would end below the larger one's time. */
    return fmin(distinct_sizes(series) < 3 ? fmax(power, slope) : power, 6);
}

/* Sizes near the one asked about count most, and firm figures more than doubtful ones. */
static struct incr_point point_of(const struct incr_measurement *measurement, double size)
{
    const double octaves = log2(measurement->size / size);
    const double variance = pow(measurement->uncertainty, 2) + pow(UNSEEN_NOISE, 2);
    return (struct incr_point){measurement->size, measurement->seconds,
                               1 / ((1 + octaves * octaves) * variance)};
}

static double residual(const struct incr_fit *fit, const struct incr_point *point)
{
    return fabs(log(incr_fit_time(fit, point->work) / point->time));
}

/* Reorders the values. */
static double median(double *values, size_t count)
{
    incr_sort_doubles(values, count);
    return values[count / 2];
}

/* A plain power through medians: rough, but no outlier can move it. */
static struct incr_fit rough_fit(const struct incr_series *series)
{
    const struct incr_measurement *all = series->measurements;
    const size_t half = series->count / 2;
    double *values = incr_allocate(series->count, sizeof *values);
    size_t pairs = 0;
    for (size_t i = 0; i + half < series->count; i++)
        if (all[i + half].size > all[i].size)
            values[pairs++] =
                log(all[i + half].seconds / all[i].seconds) / log(all[i + half].size / all[i].size);
    struct incr_fit fit = {.reference = all[half].size, .power = pairs ? median(values, pairs) : 0};
    for (size_t i = 0; i < series->count; i++)
        values[i] = all[i].seconds / pow(all[i].size / fit.reference, fit.power);
    fit.scale = median(values, series->count);
    free(values);
    return fit;
}

/* A spike or a warm-up must not bend the curve, so points far from it lose their weight. */
static void weigh_outliers_down(const struct incr_series *series, double size,
                                const struct incr_fit *fit, struct incr_point *points)
{
    double *residuals = incr_allocate(series->count, sizeof *residuals);
    for (size_t i = 0; i < series->count; i++)
        residuals[i] = residual(fit, &points[i]);
    const double limit = OUTLIER_RESIDUALS * fmax(median(residuals, series->count), LEAST_NOISE);
    for (size_t i = 0; i < series->count; i++) {
        points[i] = point_of(&series->measurements[i], size);
        points[i].weight /= 1 + pow(residual(fit, &points[i]) / limit, 4);
    }
    free(residuals);
}

/* Half the interval's width, as a logarithm, that the scatter of the points calls for. */
static double scatter(const struct incr_series *series, double size, const struct incr_fit *fit)
{
    double weights = 0, squares = 0;
    for (size_t i = 0; i < series->count; i++) {
        const struct incr_point point = point_of(&series->measurements[i], size);
        weights += point.weight;
        squares += point.weight *
                   (pow(residual(fit, &point), 2) + pow(series->measurements[i].uncertainty, 2));
    }
    const double count = (double)series->count;
    const double least = count < ENOUGH_SIZES ? UNSEEN_NOISE : LEAST_NOISE;
    /* Close to Student's 95% point, with the fitted parameters allowed for. */
    return (1.96 + 4 / fmax(count - 2, 2)) * fmax(sqrt(squares / weights), least);
}

/* Stretches the interval over every power that the points do not rule out. Time grows about as
 * flops do, up to the power 1.5 of bytes, and up to the cube of any other measure, which may be
 * a matrix's side. */
static void cover_other_powers(const struct incr_series *series, const struct incr_point *points,
                               const struct incr_fit *best, double size,
                               struct incr_prediction *prediction)
{
    const double lowest = series->unit ? 0.75 : 0.5;
    const double highest = has_unit(series, "flops") ? 1.25 : has_unit(series, "bytes") ? 1.5 : 3;
    const double noise = distinct_sizes(series) < ENOUGH_SIZES ? 2 * LEAST_NOISE : 0;
    for (int step = 0; lowest + step * POWER_STEP <= highest; step++) {
        const struct incr_fit fit =
            incr_fit_at_power(points, series->count, lowest + step * POWER_STEP);
        if (fit.error <= PLAUSIBLE_ERROR * best->error + noise) {
            prediction->low_seconds = fmin(prediction->low_seconds, incr_fit_time(&fit, size));
            prediction->high_seconds = fmax(prediction->high_seconds, incr_fit_time(&fit, size));
        }
    }
}

struct incr_prediction incr_series_predict(struct incr_series *series, double size)
{
    const size_t count = series->count;
    qsort(series->measurements, count, sizeof *series->measurements, by_size);
    const bool few = distinct_sizes(series) < ENOUGH_SIZES;
    struct incr_point *points = incr_allocate(count, sizeof *points);
    for (size_t i = 0; i < count; i++)
        points[i] = point_of(&series->measurements[i], size);
    /* Two sizes cannot choose a power, however often each was measured. */
    struct incr_fit (*fit_points)(const struct incr_point *, size_t, double) =
        distinct_sizes(series) < 3 ? incr_fit_at_power : incr_fit_points;
    const double power = prior_power(series);
    struct incr_fit fit = rough_fit(series);
    for (int round = 0; round < REWEIGHINGS; round++) {
        if (count > ENOUGH_SIZES)
            weigh_outliers_down(series, size, &fit, points);
        fit = fit_points(points, count, power);
    }

    const double seconds = incr_fit_time(&fit, size);
    struct incr_prediction prediction = {seconds, seconds, seconds, fit.scale ? fit.power : 0,
                                         NULL};
    cover_other_powers(series, points, &fit, size, &prediction);
    const double octaves =
        fmax(0, fmax(log2(size / points[count - 1].work), log2(points[0].work / size)));
    const double factor = exp(scatter(series, size, &fit) + DRIFT_PER_OCTAVE * octaves +
                              FAR_DRIFT_PER_OCTAVE * fmax(0, octaves - FAR_OCTAVES));
    prediction.low_seconds /= factor;
    prediction.high_seconds *= factor;
    if (octaves > FAR_OCTAVES)
        prediction.doubt = few ? "too few points, and far outside the measured sizes"
                               : "far outside the measured sizes";
    else if (few)
        prediction.doubt = "too few points: measure at least 4 sizes";
    for (size_t i = 0; i < count && 1.01 * points[i].work < size; i++)
        if (points[i].time > (1 + LEAST_NOISE) * seconds)
            prediction.doubt = "shorter than a time measured at a smaller size, which the other "
                               "points do not bear out";
    free(points);
    return prediction;
}
