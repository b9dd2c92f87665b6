/* What differs between StarPU's versions. */
#ifndef INCR_STARPU_COMPAT_H
#define INCR_STARPU_COMPAT_H

#include <starpu.h>
#include <stdbool.h>

/* StarPU's development version has renamed this. Its number is that of the 1.4 branch, but it alone
 * knows of SYCL. */
#ifdef STARPU_MAXSYCLDEVS
#define starpu_sched_ctx_worker_is_master_for_child_ctx                                            \
    starpu_sched_ctx_worker_is_primary_for_child_ctx
#endif

bool incr_task_failed(const struct starpu_task *task);

/* Starts to bring a submitted task's operands to a worker. The task may still run elsewhere. */
void incr_prefetch_task(struct starpu_task *task, int worker, int priority);

/* Under the lock. A number that we keep with a data handle: 0 until it is set. */
uint32_t incr_data_tag(starpu_data_handle_t handle);
void incr_data_set_tag(starpu_data_handle_t handle, uint32_t tag);

#endif
