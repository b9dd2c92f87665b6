/* How large a worker's next piece is. */
#ifndef INCR_LOOP_CUT_H
#define INCR_LOOP_CUT_H

#include "codelets/kit/loop/size/state.h"

/* A piece of the free units, of which there must be some. It is empty if the worker had better
 * leave them to the others. */
struct incr_span incr_cut(const struct incr_sizer *sizer, const struct incr_lane *lane,
                          double now_us);

/* The smallest piece worth giving to the worker, whatever the others could do. */
struct incr_span incr_cut_least(const struct incr_sizer *sizer, const struct incr_lane *lane);

/* A piece of what waits of a device's share, where a unit computes for `unit_us`. */
struct incr_span incr_cut_share(const struct incr_lane *lane, double unit_us, double now_us);

/* Whether a device's piece is a full step of calibration, not one held back by the run's end. */
bool incr_is_growing(const struct incr_lane *lane, uint64_t units);

/* What an untried worker asks for. Its piece is that, rounded up to its grain. */
uint64_t incr_first_units(const struct incr_sizer *sizer, const struct incr_lane *lane);

#endif
