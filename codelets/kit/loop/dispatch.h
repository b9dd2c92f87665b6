/* Carries out the sizer's orders as StarPU tasks. */
#ifndef INCR_LOOP_DISPATCH_H
#define INCR_LOOP_DISPATCH_H

#include "codelets/kit/loop/state.h"

/* Runs every piece of a range that is not empty, and waits until all are done. Returns 0 or a
 * negative errno value. */
int incr_loop_dispatch(struct incr_loop *loop);

#endif
