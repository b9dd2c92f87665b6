/* The adapter's state: one planner for each scheduling context, over one body of knowledge. */
#ifndef INCR_STARPU_CONTEXT_H
#define INCR_STARPU_CONTEXT_H

#include "scheduler/place/planner.h"
#include "scheduler/starpu/hand.h"
#include "scheduler/starpu/nap.h"
#include "scheduler/starpu/spill.h"

#include <starpu.h>
#include <stdatomic.h>

/* Without STARPU_NON_BLOCKING_DRIVERS an idle worker sleeps until it is woken. */
#ifdef STARPU_NON_BLOCKING_DRIVERS
#define INCR_WORKERS_SLEEP false
#else
#define INCR_WORKERS_SLEEP true
#endif

enum {
    INCR_NAMED_CODELETS = 256
};

struct incr_context {
    unsigned id;
    /* Made under the lock, at the first task: the drivers have not started before that. */
    struct incr_planner *_Atomic planner;
    const struct incr_machine *machine; /* set with it, and so are the next three */
    bool metered;
    struct incr_hand *hands; /* by worker */
    struct incr_naps naps;
    _Atomic unsigned worker_count; /* as the planner last heard; written under the lock */
    _Atomic uint64_t named[INCR_NAMED_CODELETS]; /* a cache of the keys whose names it has got */
    struct incr_spill spill;

    _Alignas(64) _Atomic bool acquires; /* an asynchronous acquisition has had to wait */
    _Atomic uint64_t released_at_once, released_later;
    _Atomic int pushes;       /* under way, in a context that can be deleted */
    _Atomic uint64_t untimed; /* tasks that ended without a sample */
};

void incr_context_open(unsigned id);
/* Closing the last context writes the report and forgets what was learned. */
void incr_context_close(unsigned id);
struct incr_context *incr_context(unsigned id);
bool incr_contexts_are_open(void);

/* One lock guards the knowledge and every planner. */
void incr_lock(void);
void incr_unlock(void);

/* Under the lock. Returns NULL without memory. */
struct incr_knowledge *incr_knowledge(void);

/* Not under the lock, which it takes only to make the planner, or if the context's workers have
 * changed. Returns NULL without memory. */
struct incr_planner *incr_context_planner(struct incr_context *context);

/* Whether the program sends its results home while tasks run. */
static inline bool incr_context_results_leave(const struct incr_context *context)
{
    return context->acquires && context->released_at_once >= context->released_later;
}

/* The first worker that can run the task gets it. `context` is an incr_context. */
void incr_context_spill(void *context, void *task);

#endif
