/* Forecasts for the rest of a run. Times are counted from `now_us`. */
#ifndef INCR_LOOP_OUTLOOK_H
#define INCR_LOOP_OUTLOOK_H

#include "codelets/kit/loop/size/state.h"

/* Until the worker has done its pieces under way. */
double incr_backlog_us(const struct incr_lane *lane, double now_us);

/* Once the shares are agreed, only a device that has no room for a larger one does. */
bool incr_takes_free_units(const struct incr_sizer *sizer, const struct incr_lane *lane);

/* What a free unit costs the worker, for sharing out. 0 if that is unknown, or it takes none. */
double incr_planning_cost_us(const struct incr_sizer *sizer, const struct incr_lane *lane);

/* Units in a microsecond, of all who take free units, except `without`. */
double incr_others_speed(const struct incr_sizer *sizer, const struct incr_lane *without);

/* Until the free units are done, if they are shared so that all end together. `without` may be
 * NULL. Infinite if nobody's speed is known. */
double incr_horizon_us(const struct incr_sizer *sizer, const struct incr_lane *without,
                       double now_us);

/* Whether the others can do all free units, in whole pieces, within `time_us`. */
bool incr_others_can_finish(const struct incr_sizer *sizer, const struct incr_lane *without,
                            double now_us, double time_us);

#endif
