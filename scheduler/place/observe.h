/* Turns a finished task's times into samples: of its kernel, its transfers and the driver. */
#ifndef INCR_PLACE_OBSERVE_H
#define INCR_PLACE_OBSERVE_H

#include "scheduler/place/state.h"

/* The task must have been started and stopped. */
void incr_observe(struct incr_planner *planner, const struct incr_task *task);

/* How much dearer than its class the task should be, judging by earlier tasks on its data. */
float incr_weight_of(const struct incr_planner *planner, const struct incr_task *task);

/* The task's transfers to `node` took that long. */
void incr_observe_fetch(struct incr_planner *planner, int node, const struct incr_task *task,
                        double time_us);

#endif
