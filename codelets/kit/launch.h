/* Enqueues kernels on a task's buffers. */
#ifndef INCR_KIT_LAUNCH_H
#define INCR_KIT_LAUNCH_H

#include "codelets/kit/program.h"

/* What stands behind the `struct incr_call` that a callback gets. */
struct incr_call_state {
    struct incr_call call; /* first, so that a pointer to it leads here */
    const struct incr_program *program;
    const struct starpu_codelet *codelet;
    size_t arg_size;
    cl_int error; /* the first one; later launches do nothing */
};

/* Runs the program's only kernel, with one work-item for each element of the first buffer. */
void incr_launch_elementwise(struct incr_call *call);

#endif
