/* How large a worker's next fresh piece is. */
#ifndef INCR_LOOP_CUT_H
#define INCR_LOOP_CUT_H

#include "codelets/kit/loop/size/state.h"

/* The piece, from the free units, of which there must be some. It is empty if the worker had
 * better leave them to the others. */
struct incr_span incr_cut(const struct incr_sizer *sizer, const struct incr_lane *lane,
                          double now_us);

/* Whether a device's piece is a full step of calibration, not one held back by its share. */
bool incr_is_growing(const struct incr_lane *lane, uint64_t units);

/* The smallest piece worth giving to the worker, whatever the others could do. */
struct incr_span incr_cut_least(const struct incr_sizer *sizer, const struct incr_lane *lane);

/* What an untried worker asks for. Its piece is that, rounded up to its grain. */
uint64_t incr_first_units(const struct incr_sizer *sizer, const struct incr_lane *lane);

#endif
