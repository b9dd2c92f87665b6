#include "scheduler/starpu/spill.h"

#include "scheduler/starpu/context.h"

void incr_spill_init(struct incr_spill *spill)
{
    STARPU_PTHREAD_MUTEX_INIT(&spill->mutex, NULL);
    starpu_task_list_init(&spill->tasks);
}

void incr_spill_destroy(struct incr_spill *spill)
{
    STARPU_PTHREAD_MUTEX_DESTROY(&spill->mutex);
}

static void lock(struct incr_spill *spill)
{
    starpu_worker_relax_on();
    STARPU_PTHREAD_MUTEX_LOCK(&spill->mutex);
    starpu_worker_relax_off();
}

void incr_spill_push(struct incr_spill *spill, struct starpu_task *task)
{
    lock(spill);
    starpu_task_list_push_back(&spill->tasks, task);
    spill->count++;
    STARPU_PTHREAD_MUTEX_UNLOCK(&spill->mutex);
}

struct starpu_task *incr_spill_pop(struct incr_spill *spill, int worker)
{
    if (!atomic_load_explicit(&spill->count, memory_order_relaxed))
        return NULL;
    unsigned implementation = 0;
    if (INCR_WORKERS_SLEEP)
        lock(spill);
    else if (starpu_pthread_mutex_trylock(&spill->mutex)) /* all idle workers are here at once */
        return NULL;
    struct starpu_task *task = starpu_task_list_begin(&spill->tasks);
    while (task && !starpu_worker_can_execute_task_first_impl(worker, task, &implementation))
        task = starpu_task_list_next(task);
    if (task) {
        starpu_task_list_erase(&spill->tasks, task);
        spill->count--;
        starpu_task_set_implementation(task, implementation);
    }
    STARPU_PTHREAD_MUTEX_UNLOCK(&spill->mutex);
    return task;
}
