/* Which ready task suits a worker best. */
#ifndef INCR_PLACE_CHOOSE_H
#define INCR_PLACE_CHOOSE_H

#include "scheduler/place/offer.h"

/* Whether any ready task that `worker` can run might be better left to another worker. */
bool incr_choice_matters(const struct incr_planner *planner, int worker, double now_us);

/* When it does not: simply the most urgent task that the worker can run, or NULL. */
struct incr_task *incr_choose_first(const struct incr_planner *planner, int worker, double now_us);

/* Otherwise: the best task that it accepts. If there is none, the offer has no task, and
 * the time of the shortest one that was declined. */
struct incr_offer incr_choose(const struct incr_planner *planner, const struct incr_survey *survey,
                              int worker);

#endif
