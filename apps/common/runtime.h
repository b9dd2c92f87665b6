/* StarPU as the applications use it. Errors end the program with a message.
 *
 *     incr_runtime_start();
 *     ...make codelets, allocate, read the input, register data...
 *     incr_run_begin();
 *     ...submit tasks, bring the results to main memory...
 *     struct incr_run run = incr_run_end();
 *     ...unregister the rest...
 *     incr_runtime_stop();
 */
#ifndef INCR_COMMON_RUNTIME_H
#define INCR_COMMON_RUNTIME_H

#include <starpu_incremental.h>

enum {
    INCR_POLICY_NAME_BYTES = 64
};

/* What a timed run was like. */
struct incr_run {
    double seconds;
    char policy[INCR_POLICY_NAME_BYTES]; /* the one that really ran, as StarPU names it */
    unsigned cpu_workers;
    unsigned opencl_workers;
    unsigned cuda_workers;

    /* Of a self-sizing loop; otherwise 0. */
    size_t pieces;
    double device_share;      /* of the items */
    double calibration_share; /* of the time */
};

/* Starts StarPU, with our policy unless STARPU_SCHED names another. Idle workers spin, so they are
 * paused until incr_run_begin(): no task runs before it. */
void incr_runtime_start(void);
void incr_runtime_stop(void);
void incr_runtime_pause(void); /* likewise, between runs */

/* For a program that has CUDA code, before it starts. In any other, CUDA would claim the GPU and
 * leave it idle, so there STARPU_NCUDA is 0 by default. */
void incr_runtime_allow_cuda(void);

/* Makes the first two call other functions than starpu_init() and starpu_shutdown(). */
void incr_runtime_use(int (*start)(struct starpu_conf *conf), void (*stop)(void));

/* Wakes the workers and starts the clock. */
void incr_run_begin(void);
/* Stops the clock and erases the progress line. */
struct incr_run incr_run_end(void);

/* The kit's and StarPU's calls of similar names, for callers that cannot go on without them. */
struct starpu_codelet *incr_require_codelet(const struct incr_codelet_spec *spec);
void *incr_require_pinned(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
void incr_submit(struct starpu_task *task);

/* Waits for every task, showing how many of `task_count` are done. */
void incr_wait_for_tasks(size_t task_count, const char *label);

/* After the tasks, waits until the data is in main memory, with all the transfers under way at
 * once. */
void incr_fetch_home(const starpu_data_handle_t *handles, size_t count);

/* This also frees the copies on devices, which is no part of a timed run. */
void incr_unregister_all(const starpu_data_handle_t *handles, size_t count);

#endif
