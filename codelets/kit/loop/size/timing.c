#include "codelets/kit/loop/size/timing.h"

#include <math.h>

/* A piece several times larger that is not this much faster has under 5% of fixed cost. */
static const double RISING_THROUGHPUT = 1.2;

static double unit_us_of(struct incr_point piece)
{
    return piece.time / piece.work;
}

/* Each sample replaces the last, which was smaller and may have paid for a first launch. */
static void calibrate(struct incr_timing *timing, struct incr_point piece)
{
    const struct incr_point last = timing->latest;
    timing->is_calibrated =
        piece.work <= last.work ||
        (last.work > 0 && unit_us_of(last) < RISING_THROUGHPUT * unit_us_of(piece));
    if (piece.work > last.work)
        timing->fixed_us = last.work > 0
                               ? incr_fit_at_power((struct incr_point[]){last, piece}, 2, 1).fixed
                               : piece.time;
    if (piece.work > last.work || unit_us_of(piece) < unit_us_of(last)) {
        incr_average_restart(&timing->unit_us, unit_us_of(piece));
        timing->latest = piece;
    }
}

void incr_timing_add(struct incr_timing *timing, uint64_t units, double time_us, double latency_us)
{
    const struct incr_point piece = {(double)units, time_us, 1};
    timing->floor_us = timing->floor_us > 0 ? fmin(timing->floor_us, latency_us) : latency_us;
    if (!timing->is_calibrated) {
        calibrate(timing, piece);
    } else if (2 * piece.work <= timing->latest.work &&
               fabs(time_us / timing->latest.time - 1) < 0.1) {
        /* Smaller and no sooner done: it no longer fills the worker. */
        timing->floor_us = fmin(time_us, timing->latest.time);
    } else if (time_us > 2 * timing->floor_us || unit_us_of(piece) < incr_timing_unit_us(timing)) {
        /* That leaves out the last pieces of a run, which are slow because they are small. */
        incr_average_add(&timing->unit_us, unit_us_of(piece));
        timing->latest = piece;
    }
    timing->fixed_us = fmin(timing->fixed_us, timing->floor_us);
    timing->proven_units = fmax(piece.work, timing->proven_units / 2);
}

double incr_timing_unit_us(const struct incr_timing *timing)
{
    return timing->unit_us.samples ? fmax(timing->unit_us.mean, unit_us_of(timing->latest)) : 0;
}
