/* First step of the policy: one shared queue, served in order. */
#include "scheduler/starpu/policy.h"

static struct starpu_task_list queue;
static starpu_pthread_mutex_t lock = STARPU_PTHREAD_MUTEX_INITIALIZER;

static void init_sched(unsigned context)
{
    (void)context;
}

static int push_task(struct starpu_task *task)
{
    starpu_pthread_mutex_lock(&lock);
    starpu_task_list_push_back(&queue, task);
    starpu_push_task_end(task);
    starpu_pthread_mutex_unlock(&lock);
    return 0;
}

static struct starpu_task *pop_task(unsigned context)
{
    unsigned implementation = 0;
    (void)context;
    starpu_pthread_mutex_lock(&lock);
    struct starpu_task *task = starpu_task_list_begin(&queue);
    while (task && !starpu_worker_can_execute_task_first_impl(starpu_worker_get_id(), task,
                                                              &implementation))
        task = starpu_task_list_next(task);
    if (task) {
        starpu_task_list_erase(&queue, task);
        starpu_task_set_implementation(task, implementation);
    }
    starpu_pthread_mutex_unlock(&lock);
    return task;
}

struct starpu_sched_policy incr_policy = {
    .init_sched = init_sched,
    .push_task = push_task,
    .pop_task = pop_task,
    .policy_name = INCR_POLICY_NAME,
    .policy_description = "learns each device's speed while the program runs",
    .worker_type = STARPU_WORKER_LIST,
};
