/* Puts to sleep the cores that stand aside: see scheduler/cores/rest.h. */
#ifndef INCR_STARPU_NAP_H
#define INCR_STARPU_NAP_H

#include "scheduler/cores/rest.h"

#include <pthread.h>

struct incr_nap {
    _Alignas(64) pthread_mutex_t mutex;
    pthread_cond_t call;
    bool called; /* guarded by `mutex` */
    _Atomic bool asleep;
    bool aside; /* the worker's own, and so is the next */
    double slept_us;
};

struct incr_naps {
    struct incr_rest rest;
    bool possible;         /* all cores share one memory node, so any can move its data */
    struct incr_nap *naps; /* by worker */
};

/* `naps` must be all zero. Returns false without memory. */
bool incr_naps_init(struct incr_naps *naps, struct incr_cores *cores,
                    const struct incr_machine *machine);
/* Adds the time slept to the machine's devices. */
void incr_naps_destroy(struct incr_naps *naps, struct incr_machine *machine);

/* For a core that asks for a task: whether it stands aside. One that is not `allowed` to never
 * does.
 */
bool incr_naps_stands_aside(struct incr_naps *naps, int worker, bool allowed, double now_us);

/* For such a core, if it got no task. */
void incr_naps_sleep(struct incr_naps *naps, int worker);

/* A task is about to be pinned to the worker. */
void incr_naps_call(struct incr_naps *naps, int worker);

#endif
