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

#include "scheduler/estimate/knowledge.h"

/* A task's further operands count towards its work, but not in the graph or the transfers. */
enum {
    INCR_MAX_ACCESSES = 8
};

struct incr_planner;
struct incr_task;

/* `data` and `user` are the caller's own pointers. The planner never looks behind them. */
struct incr_runtime {
    /* The memory nodes that hold `data`, or soon will. Asked only for a task that is ready. */
    uint32_t (*locate)(void *data);
    void (*prefetch)(void *user, int worker, double urgency_us);
    bool idle_workers_poll; /* rather than sleep until they are woken */
};

struct incr_access {
    void *data;
    /* The caller keeps this with the data: 0 at first, then whatever submit leaves here. */
    uint32_t tag;
    int home; /* its memory node, or -1 */
    double bytes;
    bool reads, writes;
};

/* Where a task may run. Compared as bytes, so start from all zero. */
struct incr_eligibility {
    uint32_t devices;
    uint32_t partial;                          /* devices of which only some workers qualify */
    uint8_t implementations[INCR_MAX_DEVICES]; /* a mask for each device */
    uint64_t workers[INCR_MAX_WORKERS / 64];   /* those that do; all zero unless `partial` */
};

struct incr_request {
    void *user;
    void *note; /* any pointer, for incr_task_note() */
    struct incr_signature signature;
    int access_count;
    struct incr_access accesses[INCR_MAX_ACCESSES];
};

struct incr_assignment {
    struct incr_task *task;
    void *user;
    int implementation;
};

/* Returns NULL without memory. The planner starts with no workers. */
struct incr_planner *incr_planner_create(struct incr_knowledge *knowledge,
                                         const struct incr_runtime *runtime);
void incr_planner_destroy(struct incr_planner *planner);

void incr_planner_set_member(struct incr_planner *planner, int worker, bool member, double now_us);

/* Returns NULL without memory: the caller then has to run the task some other way. */
struct incr_task *incr_planner_submit(struct incr_planner *planner, struct incr_request *request,
                                      const struct incr_eligibility *eligibility);

/* A number that incr_planner_find() turns back into the task, as long as it is not yet ready. */
uintptr_t incr_task_ticket(const struct incr_task *task);
/* Safe on any number. Returns NULL unless it is the ticket of `user`'s task. */
struct incr_task *incr_planner_find(const struct incr_planner *planner, uintptr_t ticket,
                                    const void *user);
void *incr_task_note(const struct incr_task *task);

/* The task's dependencies are met. Returns false, and forgets the task, if no worker of the
 * planner can run it or there is no memory. */
bool incr_planner_ready(struct incr_planner *planner, struct incr_task *task, int priority,
                        const struct incr_eligibility *eligibility, double now_us);

/* Lock-free. False if incr_planner_take() would surely give `worker` nothing. `clock_us` is read
 * only when the answer depends on it. */
bool incr_planner_has_news(const struct incr_planner *planner, int worker,
                           double (*clock_us)(void));

/* Gives `worker` its next task, or up to `room` of them if they are brief. Returns how many. */
int incr_planner_take(struct incr_planner *planner, int worker, double now_us,
                      struct incr_assignment *assignments, int room);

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

#endif
