/* The estimate of one worker's pieces of a loop. A piece of `units` is expected to take
 *
 *     max(floor_us, units * unit_us.mean)
 *
 * since a piece too small to fill a device takes as long as one that just fills it. */
#ifndef INCR_LOOP_TIMING_H
#define INCR_LOOP_TIMING_H

#include "scheduler/estimate/average.h"
#include "scheduler/estimate/fit.h"

#include <stdbool.h>

/* All zero: a worker that has not been tried. */
struct incr_timing {
    struct incr_average unit_us;
    struct incr_point latest;
    double floor_us;     /* the shortest latency of a piece */
    double fixed_us;     /* what one more piece costs; at most the floor */
    double proven_units; /* the largest recent piece */
    bool is_calibrated;
};

/* Calibration ends with the first piece that is no larger, or little faster, than the last.
 * `latency_us` is `time_us` and whatever the piece shared with the one before it. */
void incr_timing_add(struct incr_timing *timing, uint64_t units, double time_us, double latency_us);

/* Microseconds for each unit of the next piece, or 0 if there is no sample. If items have just
 * grown dearer, that is believed at once. */
double incr_timing_unit_us(const struct incr_timing *timing);

#endif
