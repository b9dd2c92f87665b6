/* The loop's codelet. A task's cl_arg is its struct incr_job. */
#ifndef INCR_LOOP_KERNEL_H
#define INCR_LOOP_KERNEL_H

#include "codelets/kit/loop/state.h"

enum {
    /* Work-items in a group: enough to fill a GPU, and few enough to share out evenly. */
    INCR_GROUP_ITEMS = 128
};

/* Sets the loop's `codelet`. Returns 0 or a negative errno value. */
int incr_loop_make_codelet(struct incr_loop *loop);

/* Tells the policy's report that the codelet is a loop's. */
void incr_loop_introduce(const struct starpu_codelet *codelet);

#endif
