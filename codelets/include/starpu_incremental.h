/* A kit for StarPU programs that run on both CPUs and OpenCL devices.
 *
 * Functions that can fail return 0 or a negative errno value, and name the cause on stderr. */
#ifndef STARPU_INCREMENTAL_H
#define STARPU_INCREMENTAL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <starpu.h>
#include <starpu_opencl.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Codelets ---- */

/* One turn of a codelet on one OpenCL device. The kit makes it, and it lasts for one callback. */
struct incr_call {
    cl_command_queue queue; /* enqueue here, and do not wait */
    void **buffers;         /* the task's, as StarPU passes them; NULL in a warm-up */
    const void *arg;        /* the task's cl_arg; arg_size zero bytes in a warm-up */
};

/* What a codelet is made from. Only `name` and `modes` are always needed. Nothing here has to
 * outlive incr_codelet_create(). */
struct incr_codelet_spec {
    /* Names the codelet in reports and traces, and its history model. */
    const char *name;
    /* How tasks access their buffers. The list ends at the first zero. */
    enum starpu_data_access_mode modes[STARPU_NMAXBUFS];
    /* An ordinary StarPU CPU function. */
    starpu_cpu_func_t cpu;

    /* OpenCL C. A kernel takes one __global pointer for each buffer, then, unless `arg_size` is 0,
     * the task's cl_arg by value. */
    const char *source;
    const char *build_options;
    size_t arg_size;
    /* Leaves out the devices that have no double precision. */
    bool needs_fp64;

    /* Enqueues a task's work, by incr_launch() or through a library. Without it, the source's only
     * kernel runs with one work-item for each element of the first buffer. */
    void (*opencl)(struct incr_call *call);
    /* Runs once for each device in incr_codelet_create(), for drivers and libraries that compile at
     * the first launch. Here incr_launch() passes null buffers and an argument of zeros. */
    void (*warm_up)(struct incr_call *call);
};

/* Makes a codelet, after starpu_init(). The source is built now, once for each device, or loaded
 * from the cache on disk. A device that cannot build or run it is left out, with a message and the
 * compiler's log. Tasks must point at `*codelet` itself, not at a copy.
 *
 * Errors: -EINVAL for a wrong `spec`, -ENODEV if no worker can run it, -ENOMEM. */
int incr_codelet_create(const struct incr_codelet_spec *spec, struct starpu_codelet **codelet);

/* Frees a codelet whose tasks have all ended, before or after starpu_shutdown(). Accepts NULL. */
void incr_codelet_destroy(struct starpu_codelet *codelet);

/* Work-items in up to three dimensions; unused ones are 0. With `local`, each global size is
 * rounded up to whole work-groups. Without it, the driver chooses the groups. */
struct incr_range {
    size_t global[3];
    size_t local[3];
};

/* Enqueues the named kernel on the task's buffers (vectors, matrices, blocks or variables) and
 * argument. An empty range does nothing. A failure in a task is fatal, like any OpenCL error in
 * StarPU; in a warm-up it leaves the device out. */
void incr_launch(struct incr_call *call, const char *kernel, struct incr_range range);

/* The named kernel on the call's device, for setting other arguments by hand, or NULL if the
 * source has none of that name. The codelet owns it. */
cl_kernel incr_kernel(const struct incr_call *call, const char *name);

/* ---- Pinned memory ---- */

/* Allocates main memory that an OpenCL device copies at full speed, after starpu_init(). Gives
 * ordinary memory where there is no device or the driver cannot pin that much. The memory is not
 * cleared, and is aligned to at least 64 bytes. Returns NULL when there is none left. */
void *incr_pinned_alloc(size_t size_bytes);

/* Frees what incr_pinned_alloc() gave, before or after starpu_shutdown(). Accepts NULL. */
void incr_pinned_free(void *memory);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
