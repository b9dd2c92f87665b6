/* The devices' shares when all workers run together, on which a sizer and its peers agree. */
#ifndef INCR_LOOP_SPLIT_H
#define INCR_LOOP_SPLIT_H

#include "codelets/kit/loop/size/state.h"

/* Learns from a run of `run_us` that has just ended. Returns whether the shares are at rest. */
bool incr_split_review(struct incr_sizer *sizer, double run_us);

/* The time to move the kept data from the present shares to those of these `units`. */
double incr_split_move_us(const struct incr_sizer *sizer, const uint64_t *units);

/* For a worker or a party that was left out of a run of `run_us`, and whose units have taken
 * `unit_us`: the part of the time that it would save at its best. */
double incr_split_hope(const struct incr_sizer *sizer, const struct incr_average *unit_us,
                       double run_us);

#endif
