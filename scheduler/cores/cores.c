#include "scheduler/cores/cores.h"

#include "scheduler/cores/constants.h"

#include <math.h>
#include <stdlib.h>

enum {
    INDEX_BITS = 16,
    /* A core with work of its own looks into other queues for 1% of its time: so many for each
     * brief task. It follows up one hint in STALE_HINTS that proved out of date. */
    LOOKS = 8,
    STALE_HINTS = 4
};

static int distance(const struct incr_worker *a, const struct incr_worker *b)
{
    return a->numa != b->numa ? 2 : a->cache != b->cache;
}

/* Each core starts with its own neighbour, so that thieves spread out. */
static bool list_others(struct incr_cores *cores, const struct incr_machine *machine, int index)
{
    struct incr_core *self = &cores->cores[index];
    uint16_t *next = self->others = malloc(cores->count * sizeof *self->others);
    for (int far = 0; next && far <= 2; far++)
        for (int i = 1; i < cores->count; i++) {
            const int other = (index + i) % cores->count;
            if (distance(&machine->workers[self->worker],
                         &machine->workers[cores->cores[other].worker]) == far)
                *next++ = other;
        }
    return next;
}

bool incr_cores_init(struct incr_cores *cores, const struct incr_machine *machine)
{
    const size_t room = machine->worker_count + 1;
    cores->cores = aligned_alloc(_Alignof(struct incr_core), room * sizeof *cores->cores);
    cores->absent = aligned_alloc(64, (room + 63) / 64 * 64);
    if (!cores->cores || !cores->absent)
        return false;
    for (int w = 0; w < machine->worker_count; w++) {
        const bool core = !machine->devices[machine->workers[w].device].accelerator;
        cores->index[w] = core ? cores->count++ : -1;
        if (!core)
            continue;
        cores->cores[cores->index[w]] = (struct incr_core){.worker = w};
        incr_core_queue_init(&cores->cores[cores->index[w]].queue);
        cores->absent[cores->index[w]] = true;
    }
    cores->wanted = cores->count;
    cores->task_us = INFINITY;
    cores->urgent = INT32_MIN * (INT64_C(1) << INDEX_BITS);
    bool listed = true;
    for (int i = 0; i < cores->count; i++)
        listed &= list_others(cores, machine, i);
    return listed;
}

void incr_cores_destroy(struct incr_cores *cores)
{
    for (int i = 0; i < cores->count; i++) {
        incr_core_queue_destroy(&cores->cores[i].queue);
        free(cores->cores[i].others);
    }
    free(cores->cores);
    free(cores->absent);
}

/* Every core reads these for every task, so small changes are not written. */
static void publish(_Atomic float *shown, double value)
{
    if (!(fabs(*shown - value) <= value / 8))
        *shown = value;
}

void incr_cores_describe(struct incr_cores *cores, double task_us, double bytes)
{
    const double steal_us = STEAL_US + bytes / CACHED_BYTES_PER_US;
    publish(&cores->task_us, task_us);
    publish(&cores->near_turns, NEAR_TURNS * cores->count * fmin(1, steal_us / task_us));
}

static int64_t hint_of(const struct incr_cores *cores, struct incr_pick pick)
{
    return pick.rank.priority * (1 << INDEX_BITS) + (pick.core - cores->cores);
}

static void raise_hint(struct incr_cores *cores, struct incr_pick pick)
{
    if (pick.rank.priority > atomic_load_explicit(&cores->urgent, memory_order_relaxed) >>
        INDEX_BITS)
        atomic_store_explicit(&cores->urgent, hint_of(cores, pick), memory_order_relaxed);
}

static bool is_absent(const struct incr_cores *cores, int index)
{
    return atomic_load_explicit(&cores->absent[index], memory_order_relaxed);
}

int incr_cores_push(struct incr_cores *cores, int worker, struct incr_job job, uint32_t affinity,
                    double now_us)
{
    const int own = worker < 0 ? -1 : cores->index[worker];
    int index = own;
    if (own < 0 || is_absent(cores, own)) {
        index =
            (uint64_t)affinity * atomic_load_explicit(&cores->wanted, memory_order_relaxed) >> 32;
        for (int tries = cores->count; tries-- && is_absent(cores, index);)
            index = (index + 1) % cores->count;
    }
    struct incr_core *core = &cores->cores[index];
    if (!incr_core_queue_push(&core->queue, job, index == own ? now_us + 3 * STEAL_US : 0))
        return -1;
    raise_hint(cores, (struct incr_pick){core, job.rank});
    return core->worker;
}

/* Returns whether the queue has a task to give. */
static bool look(struct incr_core *core, double now_us, struct incr_pick *best)
{
    const struct incr_rank rank = incr_rank_load(&core->queue.front);
    if (rank.priority == INCR_NO_RANK.priority ||
        now_us < atomic_load_explicit(&core->queue.kept_us, memory_order_relaxed))
        return false;
    if (incr_rank_precedes(rank, best->rank))
        *best = (struct incr_pick){core, rank};
    return true;
}

/* The longer tasks are, the more queues a core compares its own with. */
struct incr_pick incr_cores_pick(struct incr_cores *cores, int worker, double now_us)
{
    struct incr_pick best = {NULL, INCR_NO_RANK};
    if (cores->index[worker] < 0) {
        for (int i = 0; i < cores->count; i++)
            look(&cores->cores[i], now_us, &best);
        return best;
    }
    struct incr_core *self = &cores->cores[cores->index[worker]];
    const int others = cores->count - 1;
    const float task_us = atomic_load_explicit(&cores->task_us, memory_order_relaxed);
    int looks = task_us * LOOKS < others * BRIEF_US ? 1 + task_us * LOOKS / BRIEF_US : others;
    const uint16_t *const nearest = self->others;
    const bool has_own = look(self, INFINITY, &best);
    best.rank.turn -= atomic_load_explicit(&cores->near_turns, memory_order_relaxed);

    int64_t hint = atomic_load_explicit(&cores->urgent, memory_order_relaxed);
    if (hint >> INDEX_BITS > best.rank.priority)
        look(&cores->cores[hint & ((1 << INDEX_BITS) - 1)], now_us, &best);
    if (best.core && hint >> INDEX_BITS > best.rank.priority &&
        ++self->stale_hints % STALE_HINTS == 0)
        looks = others;

    if (has_own && looks < others)
        for (int i = 0; i < looks; i++)
            look(&cores->cores[nearest[self->next_look++ % others]], now_us, &best);
    else
        for (int i = 0, found = 0; i < others && found < looks; i++)
            found += look(&cores->cores[nearest[i]], now_us, &best);

    if (best.core && looks == others && hint >> INDEX_BITS > best.rank.priority)
        atomic_compare_exchange_strong(&cores->urgent, &hint, hint_of(cores, best));
    else if (best.core)
        raise_hint(cores, best);
    return best;
}

struct incr_job incr_cores_take(struct incr_cores *cores, int worker, struct incr_pick pick)
{
    const bool own = pick.core->worker == worker;
    const float near_turns = atomic_load_explicit(&cores->near_turns, memory_order_relaxed);
    return incr_core_queue_pop(&pick.core->queue, own ? near_turns : 0, own);
}

void incr_cores_reorder(struct incr_cores *cores)
{
    for (int i = 0; i < cores->count; i++)
        if (atomic_load_explicit(&cores->cores[i].queue.count, memory_order_relaxed))
            incr_core_queue_reorder(&cores->cores[i].queue);
}

uint32_t incr_cores_backlog(const struct incr_cores *cores)
{
    uint32_t count = 0;
    for (int i = 0; i < cores->count; i++)
        count += atomic_load_explicit(&cores->cores[i].queue.count, memory_order_relaxed);
    return count;
}
