/* Decides which worker runs which task, for one scheduling context.
 *
 * Plain C: the time is an argument and the runtime is a table of callbacks, so a test can replay
 * any machine. The caller serialises all calls on planners that share their knowledge, except for
 * the three marked lock-free.
 *
 * A task goes: submit -> ready -> take -> start -> stop -> finish. A task pinned to a worker goes
 * through claim in place of ready and take. */
#ifndef INCR_PLACE_PLANNER_H
#define INCR_PLACE_PLANNER_H

#include "scheduler/graph/graph.h"

struct incr_planner;

/* `data` and `user` are the caller's own pointers. The planner never looks behind them, and passes
 * only those of a ready task. */
struct incr_runtime {
    /* Those of the memory `nodes` that hold `data`, or soon will. */
    uint32_t (*locate)(void *data, uint32_t nodes);
    void (*prefetch)(void *user, int worker, double urgency_us);
    /* Whether no transfer is under way any more for that prefetch, to the worker's `node`. */
    bool (*has_arrived)(void *user, int node);
    bool idle_workers_poll; /* rather than sleep until they are woken */
};

/* Returns NULL without memory. The planner starts with no workers. */
struct incr_planner *incr_planner_create(struct incr_knowledge *knowledge,
                                         const struct incr_runtime *runtime);
void incr_planner_destroy(struct incr_planner *planner);

void incr_planner_set_member(struct incr_planner *planner, int worker, bool member, double now_us);

/* The program sends results home while tasks run, so that it will not wait for them at the end. */
void incr_planner_results_leave(struct incr_planner *planner);

/* Returns NULL without memory: the caller then has to run the task some other way. */
struct incr_task *incr_planner_submit(struct incr_planner *planner, struct incr_request *request,
                                      const struct incr_eligibility *eligibility);

/* Safe on any number. Returns NULL unless it is the `number` of `user`'s task, which is not ready.
 */
struct incr_task *incr_planner_find(const struct incr_planner *planner, uintptr_t number,
                                    const void *user);

/* The task's dependencies are met, by the end of a task on worker `releaser`, or else that is -1.
 * Returns false, and forgets the task, if the planner has no worker or no room for it. */
bool incr_planner_ready(struct incr_planner *planner, struct incr_task *task, int priority,
                        const struct incr_eligibility *eligibility, int releaser, double now_us);

/* Lock-free. False if incr_planner_take() would surely give `worker` nothing. `clock_us` is read
 * only when the answer depends on it. */
bool incr_planner_has_news(const struct incr_planner *planner, int worker,
                           double (*clock_us)(void));

/* The worker's next task, with `placed` filled in; or NULL. */
struct incr_task *incr_planner_take(struct incr_planner *planner, int worker, double now_us);

/* The task runs on `worker` by the program's own choice. */
void incr_planner_claim(struct incr_planner *planner, struct incr_task *task, int worker,
                        int implementation, double now_us);

/* Lock-free, for the task's own worker. Stop returns whether the task was so brief that its
 * finish may wait until the worker next takes a task. */
void incr_task_start(struct incr_task *task, double now_us);
bool incr_task_stop(struct incr_task *task, double now_us);

/* Frees the task, and learns from it if it was started and stopped. */
void incr_planner_finish(struct incr_planner *planner, struct incr_task *task);

/* For runtimes whose idle workers sleep: after each call that changes the planner, wake every
 * worker that this puts in `workers`, which has room for all. Returns how many. */
int incr_planner_sleepers(const struct incr_planner *planner, int *workers);

/* For the same runtimes, after a worker got no task: when it should ask again though nothing wakes
 * it; infinite for never. */
double incr_planner_alarm_us(const struct incr_planner *planner, int worker);

#endif
