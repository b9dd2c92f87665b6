/* Turns a finished task's times into samples: of its kernel, its transfers and the driver. */
#ifndef INCR_PLACE_OBSERVE_H
#define INCR_PLACE_OBSERVE_H

#include "scheduler/place/state.h"

/* The task must have been started and stopped. */
void incr_observe(struct incr_planner *planner, const struct incr_task *task);

/* How much dearer than its class the task should be, judging by earlier tasks on its data. */
float incr_weight_of(const struct incr_planner *planner, const struct incr_task *task);

#endif
