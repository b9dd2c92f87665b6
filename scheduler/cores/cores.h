/* The tasks that only cores will run: a queue for each core, and stealing. Any thread may call
 * these at any time, and none takes a lock that all cores share. Cores go by their workers'
 * numbers, and -1 is any other thread. */
#ifndef INCR_CORES_CORES_H
#define INCR_CORES_CORES_H

#include "scheduler/cores/queue.h"

struct incr_core {
    struct incr_core_queue queue;
    /* Its worker's own. */
    _Alignas(64) uint16_t *others; /* the other cores' indices, the nearest first */
    unsigned next_look, stale_hints;
    int worker;
};

struct incr_cores {
    int count;
    struct incr_core *cores;
    int16_t index[INCR_MAX_WORKERS]; /* of each worker's core, or -1 */
    _Atomic bool *absent;            /* by index: it is asleep, or not in the context */
    _Atomic int wanted;              /* other threads fill the queues of the first so many */
    _Atomic float task_us, near_turns;
    /* The index of a queue, under a priority that no waiting task should be above. */
    _Alignas(64) _Atomic int64_t urgent;
};

/* `cores` must be all zero. All start absent. Returns false without memory. */
bool incr_cores_init(struct incr_cores *cores, const struct incr_machine *machine);
void incr_cores_destroy(struct incr_cores *cores);

/* What recent tasks have been like: their time, and the bytes of their main operand. */
void incr_cores_describe(struct incr_cores *cores, double task_us, double bytes);

/* A core keeps what it makes ready. Other threads' tasks are spread by `affinity`, so that equal
 * values meet on one core. Returns the worker whose queue got it, or -1 without memory. */
int incr_cores_push(struct incr_cores *cores, int worker, struct incr_job job, uint32_t affinity,
                    double now_us);

/* The queue that the worker should take from, and the rank of its front. */
struct incr_pick {
    struct incr_core *core; /* NULL if there is none */
    struct incr_rank rank;
};

/* `now_us` is infinite for a worker that will not ask again unless it is woken. */
struct incr_pick incr_cores_pick(struct incr_cores *cores, int worker, double now_us);
/* May give none, if another core was quicker. */
struct incr_job incr_cores_take(struct incr_cores *cores, int worker, struct incr_pick pick);

/* Takes in the turns that the tasks' records have now. */
void incr_cores_reorder(struct incr_cores *cores);

/* How many tasks wait. */
uint32_t incr_cores_backlog(const struct incr_cores *cores);

#endif
