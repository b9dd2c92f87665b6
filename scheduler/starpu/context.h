/* The adapter's state: one planner for each scheduling context, over one body of knowledge. */
#ifndef INCR_STARPU_CONTEXT_H
#define INCR_STARPU_CONTEXT_H

#include "scheduler/place/planner.h"
#include "scheduler/starpu/hand.h"
#include "scheduler/starpu/spill.h"

#include <starpu.h>
#include <stdatomic.h>

/* Without STARPU_NON_BLOCKING_DRIVERS an idle worker sleeps until it is woken. */
#ifdef STARPU_NON_BLOCKING_DRIVERS
#define INCR_WORKERS_SLEEP false
#else
#define INCR_WORKERS_SLEEP true
#endif

struct incr_context {
    unsigned id;
    /* Made under the lock, at the first task: the drivers have not started before that. */
    struct incr_planner *_Atomic planner;
    struct incr_hand *hands; /* by worker, each used by its worker alone; made with the above */
    _Atomic unsigned worker_count; /* as the planner last heard; written under the lock */
    _Atomic bool results_leave;    /* the planner has been told so */
    struct incr_spill spill;
    /* Ready tasks that are not filed yet, newest first, linked by `next`. Pushing here takes no
     * lock. */
    _Alignas(64) struct starpu_task *_Atomic inbox;
};

void incr_context_open(unsigned id);
/* Closing the last context writes the report and forgets what was learned. */
void incr_context_close(unsigned id);
struct incr_context *incr_context(unsigned id);
bool incr_contexts_are_open(void);

/* One lock guards the knowledge and every planner. */
void incr_lock(void);
bool incr_try_lock(void);
/* For a submission, which all workers may be waiting for: it goes ahead of those that spin. */
void incr_lock_first(void);
/* Also wakes the workers that `context` has work for, if they sleep. `context` may be NULL. */
void incr_unlock(const struct incr_context *context);

/* Under the lock. Both return NULL without memory; the planner's workers are up to date. */
struct incr_knowledge *incr_knowledge(void);
struct incr_planner *incr_context_planner(struct incr_context *context);

/* StarPU does not say when a worker leaves a context, so the count is watched instead. */
bool incr_context_resized(const struct incr_context *context);

void incr_context_wake_all(const struct incr_context *context);

#endif
