#include "scheduler/starpu/spill.h"

#include "scheduler/starpu/context.h"
#include "scheduler/starpu/data.h"

void incr_spill_init(struct incr_spill *spill)
{
    STARPU_PTHREAD_MUTEX_INIT(&spill->mutex, NULL);
    for (int list = 0; list < INCR_SPILL_LISTS; list++)
        starpu_task_list_init(&spill->tasks[list]);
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
    const int list = !(task->where & STARPU_CPU) ? INCR_SPILL_ACCELERATORS
                     : task->where == STARPU_CPU ? INCR_SPILL_CORES
                                                 : INCR_SPILL_BOTH;
    lock(spill);
    struct starpu_task_list *tasks = &spill->tasks[list];
    struct starpu_task *before = starpu_task_list_back(tasks);
    while (before && before->priority < task->priority)
        before = before->prev;
    if (!before) {
        starpu_task_list_push_front(tasks, task);
    } else if (!before->next) {
        starpu_task_list_push_back(tasks, task);
    } else {
        task->prev = before;
        task->next = before->next;
        before->next = task->next->prev = task;
    }
    spill->counts[list]++;
    STARPU_PTHREAD_MUTEX_UNLOCK(&spill->mutex);
}

static struct starpu_task *pop_from(struct incr_spill *spill, int list, int worker,
                                    int64_t priority)
{
    if (!atomic_load_explicit(&spill->counts[list], memory_order_relaxed))
        return NULL;
    unsigned implementation = 0;
    if (INCR_WORKERS_SLEEP)
        lock(spill);
    else if (starpu_pthread_mutex_trylock(&spill->mutex)) /* all idle workers are here at once */
        return NULL;
    struct starpu_task *task = starpu_task_list_begin(&spill->tasks[list]);
    while (task && !(starpu_worker_can_execute_task_first_impl(worker, task, &implementation) &&
                     incr_data_fits(task, starpu_worker_get_memory_node(worker))))
        task = starpu_task_list_next(task);
    if (task && task->priority < priority)
        task = NULL;
    if (task) {
        starpu_task_list_erase(&spill->tasks[list], task);
        spill->counts[list]--;
        starpu_task_set_implementation(task, implementation);
    }
    STARPU_PTHREAD_MUTEX_UNLOCK(&spill->mutex);
    return task;
}

struct starpu_task *incr_spill_pop(struct incr_spill *spill, int worker, int64_t priority)
{
    const bool core = starpu_worker_get_type(worker) == STARPU_CPU_WORKER;
    struct starpu_task *task =
        pop_from(spill, core ? INCR_SPILL_CORES : INCR_SPILL_ACCELERATORS, worker, priority);
    return task ? task : pop_from(spill, INCR_SPILL_BOTH, worker, priority);
}
