/* Ready tasks that the planner does not hold: StarPU's internal ones, those it had no memory for,
 * and those whose eligibility changed under it. The first worker that can run one gets it. The
 * list is linked through the tasks, so a push cannot fail. */
#ifndef INCR_STARPU_SPILL_H
#define INCR_STARPU_SPILL_H

#include <starpu.h>
#include <stdatomic.h>

struct incr_spill {
    starpu_pthread_mutex_t mutex;
    struct starpu_task_list tasks; /* guarded by `mutex` */
    _Atomic unsigned count;        /* written under it */
};

void incr_spill_init(struct incr_spill *spill);
void incr_spill_destroy(struct incr_spill *spill);
void incr_spill_push(struct incr_spill *spill, struct starpu_task *task);

/* The oldest task that `worker` can run, with its implementation set; or NULL. */
struct starpu_task *incr_spill_pop(struct incr_spill *spill, int worker);

#endif
