/* Decides which worker runs which task, for one scheduling context.
 *
 * Plain C: the time is an argument and the runtime is a table of callbacks, so a test can replay
 * any machine. Any thread may call these, and none under the runtime's lock unless it says so.
 * `thread` is the calling worker, or -1 for any other thread.
 *
 * A task goes: draw -> submit -> push -> pop -> start -> stop -> end. One that is pinned to a
 * worker goes through claim in place of push and pop. A brief one may do without a record, and then
 * needs only push and pop. */
#ifndef INCR_PLACE_PLANNER_H
#define INCR_PLACE_PLANNER_H

#include "scheduler/cores/cores.h"

struct incr_planner;

/* `data` and `user` are the caller's own pointers. The planner never looks behind them, and passes
 * only those of a task that has not started. */
struct incr_runtime {
    void *context;
    bool prefetch_binds; /* a task has to run where it was prefetched to */
    /* One lock guards all the planners that share their knowledge. */
    void (*lock)(void);
    bool (*try_lock)(void);
    void (*unlock)(void);

    /* These are called under it, and must not block. */
    /* Those of the memory `nodes` that hold `data`, or soon will. */
    uint32_t (*locate)(void *data, uint32_t nodes);
    /* Whether no transfer is under way any more for the task's prefetch to `node`. */
    bool (*has_arrived)(void *user, int node);
    /* Puts up to `room` of the task's successors in `found`, and returns how many. Sets `awaited`.
     */
    int (*successors)(void *context, struct incr_task *task, struct incr_task **found, int room);

    /* These never are. */
    void (*prefetch)(void *user, int worker);
    void (*wake)(void *context, int worker); /* NULL if idle workers poll */
    /* The planner has no room or no worker for a ready task, which has to run some other way. */
    void (*reject)(void *context, void *user);
};

/* Returns NULL without memory. The planner starts with no workers. */
struct incr_planner *incr_planner_create(struct incr_knowledge *knowledge,
                                         const struct incr_runtime *runtime);
/* Under the lock. First learns from the tasks that have ended. */
void incr_planner_destroy(struct incr_planner *planner);

struct incr_cores *incr_planner_cores(struct incr_planner *planner);

/* Under the lock. */
void incr_planner_set_member(struct incr_planner *planner, int worker, bool member, double now_us);

/* A mask of the devices that have a member. */
uint32_t incr_planner_devices(const struct incr_planner *planner);

/* How many ready tasks have inputs on a disk. */
int incr_planner_disk_tasks(const struct incr_planner *planner);

/* Whether the program sends results home while tasks run, and so will not wait for them at the end.
 */
void incr_planner_results_leave(struct incr_planner *planner, bool leave);
/* The program has dependencies that its tasks' data does not show. */
void incr_planner_look_for_edges(struct incr_planner *planner);

/* Whether tasks with that `print` have lately been brief, and stayed on the cores. */
bool incr_planner_is_brief(const struct incr_planner *planner, uint32_t print);
/* Whether such tasks need records, since the others are long enough to be worth a plan. If not, one
 * in INCR_SAMPLING still gets one, and is not marked `brief`. */
bool incr_planner_follows_all(const struct incr_planner *planner);
enum {
    INCR_SAMPLING = 32
};

/* A record for the caller to fill in; NULL without memory. */
struct incr_task *incr_planner_draw(struct incr_planner *planner, int thread, int use_count);
void incr_planner_submit(struct incr_planner *planner, struct incr_task *task, double now_us);

/* The task's dependencies are met. Equal values of `affinity` stand for tasks on the same data. */
void incr_planner_push(struct incr_planner *planner, int thread, struct incr_job job,
                       uint32_t affinity, double now_us);

/* The worker's next task, if any. A core that stands `aside` gets only what is not in the cores'
 * queues. A record has its implementation set. */
struct incr_job incr_planner_pop(struct incr_planner *planner, int worker, bool aside,
                                 double now_us);

/* The worker starts a task by the program's own choice. `task` is NULL if it has no record. */
void incr_planner_claim(struct incr_planner *planner, struct incr_task *task, int worker,
                        double now_us);

/* A task that is not both started and stopped teaches nothing. After its end, the record may go. */
void incr_task_start(struct incr_task *task, double now_us);
void incr_task_stop(struct incr_task *task, double now_us);
void incr_planner_end(struct incr_planner *planner, struct incr_task *task, double now_us);

/* Takes in all that has happened, and wakes whom it concerns. Workers do that when they ask for a
 * task, so this is for one that may not ask again. */
void incr_planner_settle(struct incr_planner *planner);

/* For runtimes whose idle workers sleep, after a worker got no task: when it should ask again
 * though nothing wakes it; infinite for never. */
double incr_planner_alarm_us(const struct incr_planner *planner, int worker);

#endif
