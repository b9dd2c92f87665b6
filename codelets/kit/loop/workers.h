/* The workers that can take part in a loop. */
#ifndef INCR_LOOP_WORKERS_H
#define INCR_LOOP_WORKERS_H

#include "codelets/kit/loop/state.h"

/* Sets the loop's `workers` and `sizer`. Returns 0 or a negative errno value. */
int incr_loop_find_workers(struct incr_loop *loop);

#endif
