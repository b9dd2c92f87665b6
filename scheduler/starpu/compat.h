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

/* A task's ordinary prefetch pins the copies until the task runs on that node. After 1.4.12, StarPU
 * aborts when data is unregistered with such a pin left, so the task has to run there. */
bool incr_prefetch_binds(void);

/* Whether a submitted task may yet be altered, cancelled or split, without a word to the policy. */
bool incr_task_may_change(const struct starpu_task *task);

#endif
