/* One core's ready tasks. Its own core and others use it under a lock of its own, and may read what
 * is at its front without. */
#ifndef INCR_CORES_QUEUE_H
#define INCR_CORES_QUEUE_H

#include "scheduler/graph/task.h"

/* The order of ready tasks: the highest priority first, and among equals the earliest turn. */
struct incr_rank {
    int64_t priority; /* INCR_NO_RANK's is below any task's */
    double turn;
};

#define INCR_NO_RANK ((struct incr_rank){INT64_MIN, 0})

static inline bool incr_rank_precedes(struct incr_rank a, struct incr_rank b)
{
    return a.priority != b.priority ? a.priority > b.priority : a.turn < b.turn;
}

/* A rank that is read without a lock. It may mix two values, which only misleads a choice. */
struct incr_shown_rank {
    _Atomic int64_t priority;
    _Atomic double turn;
};

static inline struct incr_rank incr_rank_load(const struct incr_shown_rank *shown)
{
    return (struct incr_rank){atomic_load_explicit(&shown->priority, memory_order_relaxed),
                              atomic_load_explicit(&shown->turn, memory_order_relaxed)};
}

static inline void incr_rank_show(struct incr_shown_rank *shown, struct incr_rank rank)
{
    atomic_store_explicit(&shown->priority, rank.priority, memory_order_relaxed);
    atomic_store_explicit(&shown->turn, rank.turn, memory_order_relaxed);
}

/* A ready task. Without `user`, it stands for none. */
struct incr_job {
    void *user;
    struct incr_task *task; /* NULL for one that the plan does not follow */
    struct incr_rank rank;
};

struct incr_core_queue {
    _Alignas(64) struct incr_shown_rank front;
    _Atomic double kept_us; /* until then its core is about to take its only task */
    _Atomic uint32_t count;
    _Atomic bool locked; /* guards the rest */
    /* Tasks that arrive in order, the usual case, wait in a ring. The others are in a heap. */
    uint32_t first, lined, heaped, room; /* `room`, a power of two, is that of each */
    struct incr_job *ring, *heap;
    struct incr_job near; /* the first of those that its core has just made ready */
};

void incr_core_queue_init(struct incr_core_queue *queue);
void incr_core_queue_destroy(struct incr_core_queue *queue);

/* `kept_us` is above 0 if the queue's own core has made the task ready. False without memory. */
bool incr_core_queue_push(struct incr_core_queue *queue, struct incr_job job, double kept_us);

/* The first task, or the near one if it is at most `near_turns` behind. Another core than its own
 * does not wait for the lock, and may then get none. */
struct incr_job incr_core_queue_pop(struct incr_core_queue *queue, double near_turns, bool own);

/* Takes in the turns that the tasks' records have now. */
void incr_core_queue_reorder(struct incr_core_queue *queue);

#endif
