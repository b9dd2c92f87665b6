/* Ready tasks that the planner does not hold: StarPU's internal ones, those it had no memory for,
 * and those whose eligibility changed under it. They go by priority, to the first worker that can
 * run one. The list is linked through the tasks, so a push cannot fail. */
#ifndef INCR_STARPU_SPILL_H
#define INCR_STARPU_SPILL_H

#include <starpu.h>
#include <stdatomic.h>

/* Tasks for cores alone, for accelerators alone, and for both are kept apart, so that an idle
 * worker does not go through what it cannot run. */
enum {
    INCR_SPILL_CORES,
    INCR_SPILL_ACCELERATORS,
    INCR_SPILL_BOTH,
    INCR_SPILL_LISTS
};

struct incr_spill {
    starpu_pthread_mutex_t mutex;
    struct starpu_task_list tasks[INCR_SPILL_LISTS]; /* guarded by `mutex` */
    _Atomic unsigned counts[INCR_SPILL_LISTS];       /* written under it */
};

void incr_spill_init(struct incr_spill *spill);
void incr_spill_destroy(struct incr_spill *spill);
void incr_spill_push(struct incr_spill *spill, struct starpu_task *task);

/* A task of at least that priority that `worker` can run, with its implementation set; or NULL. */
struct starpu_task *incr_spill_pop(struct incr_spill *spill, int worker, int64_t priority);

#endif
