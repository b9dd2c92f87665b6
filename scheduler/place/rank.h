/* How much of the submitted graph waits behind each task. */
#ifndef INCR_PLACE_RANK_H
#define INCR_PLACE_RANK_H

#include "scheduler/place/state.h"

/* Sets each task's `after_us`, `chain` and `starved` afresh, if that is due. A walk visits every
 * unfinished task, so walks are spaced to cost a constant amount for each task. */
void incr_rank_if_due(struct incr_planner *planner, double now_us);

#endif
