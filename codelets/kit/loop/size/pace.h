/* What is known of one worker's speed on a loop. A piece of `units` is expected to take
 *
 *     max(floor_us, units * cost_us)
 *
 * since a piece too small to fill a device takes as long as one that just fills it. */
#ifndef INCR_LOOP_PACE_H
#define INCR_LOOP_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Recent work and the time that it took, both fading. All zero: no sample. */
struct incr_tally {
    double units;
    double time_us;
};

/* All zero: a worker that has not been tried. */
struct incr_pace {
    struct incr_tally fresh; /* pieces whose data had to be sent, and all of a core's */
    struct incr_tally kept;  /* pieces whose data the device already held */
    double floor_us;         /* the shortest latency of a fresh piece */
    double fixed_us;         /* what one more piece costs; at most the floor */
    double ample_us;         /* a piece this long runs at full throughput; set by calibration */
    double proven_units;     /* the largest recent fresh piece */
    uint64_t samples;
    bool is_calibrated;
};

/* Calibration ends with the first piece that is no larger, or little faster, than the last.
 * `latency_us` is `time_us` and whatever the piece shared with the one before it. */
void incr_pace_add_fresh(struct incr_pace *pace, uint64_t units, double time_us, double latency_us);
void incr_pace_add_kept(struct incr_pace *pace, uint64_t units, double time_us);

/* Microseconds for each unit, or 0 if there is no sample. */
double incr_pace_fresh_cost_us(const struct incr_pace *pace);
double incr_pace_kept_cost_us(const struct incr_pace *pace);

#endif
