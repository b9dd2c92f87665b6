#include "scheduler/cores/queue.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* The lock is held for some 50 ns. After this many tries, its holder has lost its core. */
enum {
    LOCK_SPINS = 1000
};

void incr_core_queue_init(struct incr_core_queue *queue)
{
    memset(queue, 0, sizeof *queue);
    incr_rank_show(&queue->front, INCR_NO_RANK);
}

void incr_core_queue_destroy(struct incr_core_queue *queue)
{
    free(queue->ring);
    free(queue->heap);
}

static bool try_lock(struct incr_core_queue *queue)
{
    return !atomic_exchange_explicit(&queue->locked, true, memory_order_acquire);
}

static void lock(struct incr_core_queue *queue)
{
    for (int spins = 0; !try_lock(queue);)
        while (atomic_load_explicit(&queue->locked, memory_order_relaxed))
            if (++spins % LOCK_SPINS == 0)
                sched_yield();
}

static struct incr_job *in_line(const struct incr_core_queue *queue, uint32_t place)
{
    return &queue->ring[(queue->first + place) & (queue->room - 1)];
}

/* Apart from the near task; NULL if there is none. */
static const struct incr_job *first_of(const struct incr_core_queue *queue)
{
    const struct incr_job *lined = queue->lined ? in_line(queue, 0) : NULL;
    return queue->heaped && (!lined || incr_rank_precedes(queue->heap->rank, lined->rank))
               ? queue->heap
               : lined;
}

static void unlock(struct incr_core_queue *queue)
{
    const struct incr_job *first = first_of(queue);
    struct incr_rank front = first ? first->rank : INCR_NO_RANK;
    if (queue->near.user && incr_rank_precedes(queue->near.rank, front))
        front = queue->near.rank;
    incr_rank_show(&queue->front, front);
    atomic_store_explicit(&queue->count, queue->lined + queue->heaped + (queue->near.user != NULL),
                          memory_order_relaxed);
    atomic_store_explicit(&queue->locked, false, memory_order_release);
}

static void insert(struct incr_core_queue *queue, struct incr_job job)
{
    if (!queue->lined || !incr_rank_precedes(job.rank, in_line(queue, queue->lined - 1)->rank)) {
        *in_line(queue, queue->lined++) = job;
        return;
    }
    uint32_t hole = queue->heaped++;
    for (; hole && incr_rank_precedes(job.rank, queue->heap[(hole - 1) / 2].rank);
         hole = (hole - 1) / 2)
        queue->heap[hole] = queue->heap[(hole - 1) / 2];
    queue->heap[hole] = job;
}

static void sink(struct incr_core_queue *queue, uint32_t hole, struct incr_job job)
{
    struct incr_job *heap = queue->heap;
    for (uint32_t child; (child = 2 * hole + 1) < queue->heaped; hole = child) {
        child +=
            child + 1 < queue->heaped && incr_rank_precedes(heap[child + 1].rank, heap[child].rank);
        if (!incr_rank_precedes(heap[child].rank, job.rank))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = job;
}

/* Either part always has room for all the tasks, so that they can move from one to the other. */
static bool has_room(struct incr_core_queue *queue)
{
    if (queue->lined + queue->heaped + 1 < queue->room)
        return true;
    const uint32_t room = queue->room ? 2 * queue->room : 64;
    struct incr_job *heap = realloc(queue->heap, room * sizeof *heap);
    queue->heap = heap ? heap : queue->heap;
    struct incr_job *ring = heap ? malloc(room * sizeof *ring) : NULL;
    if (!ring)
        return false;
    for (uint32_t i = 0; i < queue->lined; i++)
        ring[i] = *in_line(queue, i);
    free(queue->ring);
    queue->ring = ring;
    queue->first = 0;
    queue->room = room;
    return true;
}

bool incr_core_queue_push(struct incr_core_queue *queue, struct incr_job job, double kept_us)
{
    lock(queue);
    const bool fits = has_room(queue);
    if (fits) {
        const bool alone = !first_of(queue) && !queue->near.user;
        atomic_store_explicit(&queue->kept_us, alone ? kept_us : 0, memory_order_relaxed);
        if (kept_us && (!queue->near.user || incr_rank_precedes(job.rank, queue->near.rank))) {
            const struct incr_job displaced = queue->near;
            queue->near = job;
            job = displaced;
        }
        if (job.user)
            insert(queue, job);
    }
    unlock(queue);
    return fits;
}

struct incr_job incr_core_queue_pop(struct incr_core_queue *queue, double near_turns, bool own)
{
    if (own)
        lock(queue);
    else if (!try_lock(queue))
        return (struct incr_job){0};
    const struct incr_job *first = first_of(queue), near = queue->near;
    const struct incr_rank favoured = {near.rank.priority, near.rank.turn - near_turns};
    const bool takes_near = !first || (near.user && !incr_rank_precedes(first->rank, favoured));
    const struct incr_job job = takes_near ? near : *first;
    if (!takes_near && first == queue->heap) {
        sink(queue, 0, queue->heap[--queue->heaped]);
    } else if (!takes_near) {
        queue->first++;
        queue->lined--;
    }
    if (own && near.user && !takes_near) /* its data will not stay in the cache */
        insert(queue, near);
    if (own || takes_near)
        queue->near = (struct incr_job){0};
    unlock(queue);
    return job;
}

void incr_core_queue_reorder(struct incr_core_queue *queue)
{
    lock(queue);
    if (queue->near.task)
        queue->near.rank.turn = incr_turn_of(queue->near.task);
    while (queue->lined)
        queue->heap[queue->heaped++] = *in_line(queue, --queue->lined);
    for (uint32_t i = queue->heaped; i-- > 0;) {
        struct incr_job job = queue->heap[i];
        if (job.task)
            job.rank.turn = incr_turn_of(job.task);
        sink(queue, i, job);
    }
    unlock(queue);
}
