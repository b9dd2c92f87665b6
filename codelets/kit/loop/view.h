/* A piece's part of an array, as a buffer of its own. OpenCL 1.2 has no pointer into a buffer, and
 * sub-buffers must be aligned, so a part that starts elsewhere is copied on the device. */
#ifndef INCR_LOOP_VIEW_H
#define INCR_LOOP_VIEW_H

#include "codelets/kit/loop/state.h"

struct incr_view {
    cl_mem seen;                           /* by the kernel */
    struct starpu_vector_interface vector; /* the same, as StarPU would pass it */
    cl_mem memory;                         /* where the part's bytes are */
    size_t offset_bytes, size_bytes;       /* in that */
    bool is_copy;
};

cl_int incr_view_open(struct incr_view *view, const struct incr_call *call, struct incr_job *job,
                      int array);

/* After the launches. */
cl_int incr_view_close(const struct incr_view *view, cl_command_queue queue,
                       const struct incr_loop_array *array);

#endif
