/* Brings the graph, the plan and the queues up to date with what happens to tasks. All of this is
 * under the lock. */
#ifndef INCR_PLACE_EVENTS_H
#define INCR_PLACE_EVENTS_H

#include "scheduler/place/offer.h"

/* Takes in the threads' logs. */
void incr_events_collect(struct incr_planner *planner);

/* The offer's task, which is in no queue any more, goes to its `worker`. */
void incr_events_place(struct incr_planner *planner, const struct incr_offer *offer, double now_us);

/* Asks the runtime where the task's data is. Returns whether a copy has gone. */
bool incr_events_locate(struct incr_planner *planner, const struct incr_task *task);

/* The plan's hooks. */
int incr_events_prepare(void *context, struct incr_task *task);
void incr_events_set_turn(void *context, struct incr_task *task, double turn);

#endif
