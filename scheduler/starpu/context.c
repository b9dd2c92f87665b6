#include "scheduler/starpu/context.h"

#include "scheduler/starpu/data.h"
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
    _Atomic bool taken;   /* a hint, so that waiters spin on a read */
    _Atomic bool claimed; /* likewise: a submission is waiting */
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
    incr_lock();
    for (unsigned w = 0; context->planner && w < starpu_worker_get_count(); w++) {
        incr_hand_abandon(&context->hands[w]);
        incr_hand_report(&context->hands[w], context->planner);
    }
    incr_planner_destroy(context->planner);
    context->planner = NULL;
    free(context->hands);
    if (context->results_leave)
        incr_output_note_results_leave();
    const bool last = --open_contexts == 0;
    if (last) {
        incr_output_write(incr_knowledge(), started_us);
        incr_knowledge_destroy(knowledge);
        knowledge = NULL;
    }
    incr_unlock(NULL);
    incr_spill_destroy(&context->spill);
    if (last)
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

bool incr_try_lock(void)
{
    return !atomic_load_explicit(&lock.claimed, memory_order_relaxed) && try_lock();
}

static void wait_for_lock(bool (*attempt)(void))
{
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        if (attempt())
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

void incr_lock(void)
{
    wait_for_lock(incr_try_lock);
}

void incr_lock_first(void)
{
    if (!INCR_WORKERS_SLEEP && try_lock())
        return;
    atomic_store_explicit(&lock.claimed, true, memory_order_relaxed);
    wait_for_lock(try_lock);
    atomic_store_explicit(&lock.claimed, false, memory_order_relaxed);
}

void incr_unlock(const struct incr_context *context)
{
    int sleepers[STARPU_NMAXWORKERS];
    int count = 0;
    if (INCR_WORKERS_SLEEP && context && context->planner)
        count = incr_planner_sleepers(context->planner, sleepers);
    atomic_store_explicit(&lock.taken, false, memory_order_relaxed);
    STARPU_PTHREAD_MUTEX_UNLOCK(&lock.mutex);
    for (int i = 0; i < count; i++) {
        /* It may be busy in another context, and so could not pass the call on. */
        if (starpu_sched_ctx_overlapping_ctxs_on_worker(sleepers[i])) {
            incr_context_wake_all(context);
            return;
        }
        starpu_wake_worker_relax_light(sleepers[i]);
    }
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

static void create_planner(struct incr_context *context)
{
    const size_t bytes = starpu_worker_get_count() * sizeof *context->hands;
    struct incr_hand *hands = aligned_alloc(_Alignof(struct incr_hand), bytes);
    struct incr_planner *planner =
        hands && incr_knowledge() ? incr_planner_create(knowledge, &incr_starpu_runtime) : NULL;
    if (!planner) {
        free(hands);
        incr_output_note_shortage();
        return;
    }
    context->hands = memset(hands, 0, bytes);
    context->planner = planner;
}

bool incr_context_resized(const struct incr_context *context)
{
    return starpu_sched_ctx_get_nworkers(context->id) !=
           atomic_load_explicit(&context->worker_count, memory_order_relaxed);
}

struct incr_planner *incr_context_planner(struct incr_context *context)
{
    if (!context->planner)
        create_planner(context);
    if (context->planner && incr_context_resized(context)) {
        context->worker_count = starpu_sched_ctx_get_nworkers(context->id);
        for (unsigned w = 0; w < starpu_worker_get_count(); w++)
            incr_planner_set_member(context->planner, w,
                                    starpu_sched_ctx_contains_worker(w, context->id) &&
                                        !context->hands[w].lent,
                                    starpu_timing_now());
    }
    return context->planner;
}

void incr_context_wake_all(const struct incr_context *context)
{
    for (unsigned w = 0; INCR_WORKERS_SLEEP && w < starpu_worker_get_count(); w++)
        if (starpu_sched_ctx_contains_worker(w, context->id))
            starpu_wake_worker_relax_light(w);
}
