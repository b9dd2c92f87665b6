/* Which way a sizer and its peers run. Each way is judged by the time of whole runs, so all that it
 * costs counts, and none can lose for long to another. */
#ifndef INCR_LOOP_WAY_H
#define INCR_LOOP_WAY_H

#include "codelets/kit/loop/size/state.h"

/* The device that works alone in a way, or -1. */
int incr_way_device(const struct incr_sizer *sizer, int way);

/* From now on, the sizer and its peers run in `way`. */
void incr_way_take(struct incr_sizer *sizer, int way);

/* Learns from a run of `run_us`, unless data moved for it, or its shares were still to be agreed.
 * If the loop seems to have other work, it starts afresh. */
void incr_way_learn(struct incr_sizer *sizer, double run_us, bool is_agreed);

/* Once the present way has been judged: takes the best if that repays the move, or else one that is
 * due for a probe. */
void incr_way_choose(struct incr_sizer *sizer);

#endif
