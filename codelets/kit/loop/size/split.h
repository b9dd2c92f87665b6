/* The devices' shares, on which a sizer and its peers agree. */
#ifndef INCR_LOOP_SPLIT_H
#define INCR_LOOP_SPLIT_H

#include "codelets/kit/loop/size/state.h"

/* Gives the peers the shares of `sizer`. */
void incr_split_publish(const struct incr_sizer *sizer);

/* Learns from a run of `run_us` that has just ended, and sets the shares for the next. */
void incr_split_review(struct incr_sizer *sizer, double run_us);

#endif
