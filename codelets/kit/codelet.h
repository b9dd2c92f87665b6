/* What stands behind a codelet that the kit has made, and its part for each kind of device. */
#ifndef INCR_KIT_CODELET_H
#define INCR_KIT_CODELET_H

#include <starpu_incremental.h>

struct incr_kit_codelet {
    struct starpu_codelet codelet; /* first, so that a task's codelet leads here */
    struct incr_opencl_part *opencl;
    void (*cuda)(void *buffers[], void *arg, incr_cuda_stream stream);
};

/* These let the codelet run on the devices that can. On a StarPU without that kind of device they
 * do nothing. Error: -ENOMEM. */
int incr_opencl_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec);
void incr_cuda_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec);

/* Accepts NULL. */
void incr_opencl_release(struct incr_opencl_part *part);

#endif
