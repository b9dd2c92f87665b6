/* What stands behind a codelet that the kit has made, and its part for each kind of device. */
#ifndef INCR_KIT_CODELET_H
#define INCR_KIT_CODELET_H

#include "codelets/kit/device.h"

struct incr_kit_codelet {
    struct starpu_codelet codelet; /* first, so that the program's pointer leads here */
    struct incr_opencl_part *opencl;
    void (*cuda)(void *buffers[], void *arg, incr_cuda_stream stream);
    size_t arg_size; /* if the kit itself passes a task's cl_arg to the kernel */
    /* By worker, the largest buffer. It is 0 for a device that cannot run the codelet. */
    double buffer_bytes[STARPU_NMAXWORKERS];
    struct incr_entry *run, *can_execute; /* see entry.c */
};

/* These set `where` and `buffer_bytes` for the devices that can run the codelet. On a StarPU
 * without that kind of device they do nothing. Error: -ENOMEM. */
int incr_opencl_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec);
void incr_cuda_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec);

/* These queue the codelet's work. A failure is fatal. */
void incr_opencl_run(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                     void *buffers[], void *arg);
void incr_cuda_run(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                   void *buffers[], void *arg);

static inline void incr_device_run(const struct incr_kit_codelet *kit,
                                   const struct incr_queue *queue, void *buffers[], void *arg)
{
    (queue->driver == &incr_cuda_driver ? incr_cuda_run : incr_opencl_run)(kit, queue, buffers,
                                                                           arg);
}

/* Accepts NULL. */
void incr_opencl_release(struct incr_opencl_part *part);

#endif
