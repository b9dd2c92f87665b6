/* When to try what has not been measured, or not lately. A probe is always a real task. */
#ifndef INCR_PLACE_PROBE_H
#define INCR_PLACE_PROBE_H

#include "scheduler/place/offer.h"

/* Whether the worker is an accelerator that may be far slower than expected, and already has a task
 * that will tell. It gets no second one until the first has ended. */
bool incr_probe_is_running(const struct incr_planner *planner, const struct incr_group *group,
                           int worker);

/* Whether the device's time for the group is a guess, as is that for a smaller task of the same
 * codelet that is ready. A wrong guess costs less on that one. */
bool incr_probe_could_be_smaller(const struct incr_planner *planner, const struct incr_group *group,
                                 int device);

/* Whether it is too early, or too dear, to try a core on this task. */
bool incr_probe_is_unwise(const struct incr_planner *planner, const struct incr_survey *survey,
                          const struct incr_offer *offer);

/* Whether a device that declines everything should take this task anyway, to see if it has
 * become faster. */
bool incr_retry_is_due(const struct incr_planner *planner, const struct incr_survey *survey,
                       const struct incr_offer *offer);

/* The implementation to run: the fastest known, unless another is worth a try. */
int incr_probe_implementation(const struct incr_group *group, int device, double now_us);

#endif
