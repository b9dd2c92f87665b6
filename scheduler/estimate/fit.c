#include "scheduler/estimate/fit.h"

#include <math.h>

/* From a square root to a matrix product by its side, in steps that hit the usual exponents. */
static const double LOWEST_POWER = 0.5, HIGHEST_POWER = 3, POWER_STEP = 0.25;
/* Another power must cut the error by this much: a small gain is as likely to be noise. */
static const double POWER_GAIN = 0.7;
/* A power between the steps, as of a sort or of Strassen's product, needs stronger evidence. */
static const double ODD_POWER_GAIN = 0.3;
enum {
    ODD_POWER_POINTS = 5,
    ODD_POWER_HALVINGS = 5
};

double incr_fit_time(const struct incr_fit *fit, double work)
{
    return fit->fixed + fit->scale * pow(work / fit->reference, fit->power);
}

/* Least squares on u * fixed + v * scale = 1, with u = 1 / time and v = work^power / time. */
struct incr_fit incr_fit_at_power(const struct incr_point *points, size_t count, double power)
{
    struct incr_fit fit = {.reference = points[0].work, .power = power};
    double total = 0, u = 0, v = 0, uu = 0, uv = 0, vv = 0;
    for (const struct incr_point *point = points; point < points + count; point++) {
        const double pu = 1 / point->time;
        const double pv = pow(point->work / fit.reference, power) / point->time;
        total += point->weight;
        u += point->weight * pu;
        v += point->weight * pv;
        uu += point->weight * pu * pu;
        uv += point->weight * pu * pv;
        vv += point->weight * pv * pv;
    }
    const double determinant = uu * vv - uv * uv;
    if (determinant > 1e-3 * uu * vv) { /* the sizes differ enough to tell the two terms apart */
        fit.fixed = (u * vv - v * uv) / determinant;
        fit.scale = (v * uu - u * uv) / determinant;
    }
    if (fit.fixed <= 0) {
        fit.fixed = 0;
        fit.scale = v / vv;
    } else if (fit.scale < 0) {
        fit.fixed = u / uu;
        fit.scale = 0;
    }
    fit.error = sqrt(fmax(0, 1 - (fit.fixed * u + fit.scale * v) / total));
    return fit;
}

static struct incr_fit refine_power(const struct incr_point *points, size_t count,
                                    struct incr_fit stepped)
{
    struct incr_fit best = stepped;
    for (int halving = 1; halving <= ODD_POWER_HALVINGS; halving++) {
        const double step = ldexp(POWER_STEP, -halving);
        struct incr_fit fit = incr_fit_at_power(points, count, best.power + step);
        if (fit.error >= best.error)
            fit = incr_fit_at_power(points, count, best.power - step);
        if (fit.error < best.error)
            best = fit;
    }
    return best.error < ODD_POWER_GAIN * stepped.error ? best : stepped;
}

struct incr_fit incr_fit_points(const struct incr_point *points, size_t count, double prior_power)
{
    struct incr_fit best = incr_fit_at_power(points, count, prior_power);
    double to_beat = POWER_GAIN * best.error;
    for (int step = 0; count >= 3 && LOWEST_POWER + step * POWER_STEP <= HIGHEST_POWER; step++) {
        const struct incr_fit fit =
            incr_fit_at_power(points, count, LOWEST_POWER + step * POWER_STEP);
        if (fit.error < to_beat) {
            best = fit;
            to_beat = fit.error;
        }
    }
    return count >= ODD_POWER_POINTS ? refine_power(points, count, best) : best;
}
