#include "scheduler/starpu/context.h"

#include "scheduler/starpu/compat.h"
#include "scheduler/starpu/data.h"
#include "scheduler/starpu/edges.h"
#include "scheduler/starpu/hardware.h"
#include "scheduler/starpu/output.h"

#include <stdlib.h>
#include <string.h>

/* The lock is held for a microsecond or so, far less than it takes to sleep and wake. */
enum {
    LOCK_SPINS = INCR_WORKERS_SLEEP ? 0 : 2000
};

static struct incr_context contexts[STARPU_NMAX_SCHED_CTXS + 1];

static struct {
    _Alignas(64) starpu_pthread_mutex_t mutex;
    _Atomic bool taken; /* a hint, so that waiters spin on a read */
} lock;

static _Atomic int open_contexts;
static struct incr_knowledge *knowledge; /* guarded by the lock */
static double started_us;                /* likewise */

struct incr_context *incr_context(unsigned id)
{
    return &contexts[id];
}

bool incr_contexts_are_open(void)
{
    return open_contexts > 0;
}

void incr_context_open(unsigned id)
{
    /* The first context is made by starpu_init, before any other thread can be here. */
    if (open_contexts++ == 0) {
        STARPU_PTHREAD_MUTEX_INIT(&lock.mutex, NULL);
        incr_output_configure();
    }
    memset(&contexts[id], 0, sizeof contexts[id]);
    contexts[id].id = id;
    incr_spill_init(&contexts[id].spill);
}

void incr_context_close(unsigned id)
{
    struct incr_context *context = &contexts[id];
    while (context->pushes) /* its task may have ended before a push returns */
        starpu_sleep(1e-5);
    for (unsigned w = 0; context->planner && w < starpu_worker_get_count(); w++)
        incr_hand_clear(&context->hands[w], context->planner);
    incr_lock();
    if (context->planner) {
        knowledge->untimed += context->untimed;
        incr_naps_destroy(&context->naps, &knowledge->machine);
    }
    incr_planner_destroy(context->planner);
    context->planner = NULL;
    free(context->hands);
    if (incr_context_results_leave(context))
        incr_output_note_results_leave();
    const bool last = --open_contexts == 0;
    incr_unlock();
    incr_spill_destroy(&context->spill);
    if (!last)
        return;
    incr_output_write(incr_knowledge(), started_us);
    incr_knowledge_destroy(knowledge);
    knowledge = NULL;
    STARPU_PTHREAD_MUTEX_DESTROY(&lock.mutex);
}

static bool try_lock(void)
{
    if (atomic_load_explicit(&lock.taken, memory_order_relaxed) ||
        starpu_pthread_mutex_trylock(&lock.mutex))
        return false;
    atomic_store_explicit(&lock.taken, true, memory_order_relaxed);
    return true;
}

void incr_lock(void)
{
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        if (try_lock())
            return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    starpu_worker_relax_on();
    STARPU_PTHREAD_MUTEX_LOCK(&lock.mutex);
    starpu_worker_relax_off();
    atomic_store_explicit(&lock.taken, true, memory_order_relaxed);
}

void incr_unlock(void)
{
    atomic_store_explicit(&lock.taken, false, memory_order_relaxed);
    STARPU_PTHREAD_MUTEX_UNLOCK(&lock.mutex);
}

struct incr_knowledge *incr_knowledge(void)
{
    if (!knowledge && starpu_worker_get_count() <= INCR_MAX_WORKERS &&
        (knowledge = incr_knowledge_create())) {
        incr_hardware_describe(&knowledge->machine);
        started_us = starpu_timing_now();
        incr_output_begin(knowledge, started_us);
    }
    return knowledge;
}

static void wake_all(const struct incr_context *context)
{
    for (unsigned w = 0; INCR_WORKERS_SLEEP && w < starpu_worker_get_count(); w++)
        if (starpu_sched_ctx_contains_worker(w, context->id))
            starpu_wake_worker_relax_light(w);
}

/* A worker may be busy in another context, and so could not pass the call on. */
static void wake(void *context, int worker)
{
    if (starpu_sched_ctx_overlapping_ctxs_on_worker(worker))
        wake_all(context);
    else
        starpu_wake_worker_relax_light(worker);
}

void incr_context_spill(void *context, void *task)
{
    incr_spill_push(&((struct incr_context *)context)->spill, task);
    wake_all(context);
}

static void create_planner(struct incr_context *context)
{
    const struct incr_runtime runtime = {.context = context,
                                         .prefetch_binds = incr_prefetch_binds(),
                                         .lock = incr_lock,
                                         .try_lock = try_lock,
                                         .unlock = incr_unlock,
                                         .locate = incr_data_locate,
                                         .has_arrived = incr_data_has_arrived,
                                         .successors = incr_edges_successors,
                                         .prefetch = incr_data_prefetch,
                                         .wake = INCR_WORKERS_SLEEP ? wake : NULL,
                                         .reject = incr_context_spill};
    const size_t bytes = starpu_worker_get_count() * sizeof *context->hands;
    struct incr_hand *hands = aligned_alloc(_Alignof(struct incr_hand), bytes);
    struct incr_planner *planner =
        hands && incr_knowledge() ? incr_planner_create(knowledge, &runtime) : NULL;
    if (!planner ||
        !incr_naps_init(&context->naps, incr_planner_cores(planner), &knowledge->machine)) {
        incr_planner_destroy(planner);
        free(hands);
        return;
    }
    context->machine = &knowledge->machine;
    context->metered = knowledge->meter;
    context->hands = memset(hands, 0, bytes);
    context->planner = planner;
}

/* StarPU does not say when a worker leaves a context, so the count is watched instead. */
struct incr_planner *incr_context_planner(struct incr_context *context)
{
    struct incr_planner *planner = context->planner;
    if (planner && starpu_sched_ctx_get_nworkers(context->id) == context->worker_count)
        return planner;
    incr_lock();
    if (!context->planner)
        create_planner(context);
    planner = context->planner;
    context->worker_count = starpu_sched_ctx_get_nworkers(context->id);
    for (unsigned w = 0; planner && w < starpu_worker_get_count(); w++)
        incr_planner_set_member(
            planner, w, starpu_sched_ctx_contains_worker(w, context->id) && !context->hands[w].lent,
            starpu_timing_now());
    incr_unlock();
    if (planner)
        incr_planner_settle(planner);
    else
        incr_output_note_shortage();
    return planner;
}
