#include "scheduler/starpu/hand.h"

#include <starpu.h>

static struct incr_task *take_oldest(struct incr_hand *hand)
{
    struct incr_task *task = hand->waiting[0];
    hand->count--;
    for (int i = 0; i < hand->count; i++)
        hand->waiting[i] = hand->waiting[i + 1];
    return task;
}

static void drop_oldest(struct incr_hand *hand, struct incr_planner *planner, int count)
{
    while (count-- > 0)
        incr_planner_end(planner, take_oldest(hand), starpu_timing_now());
}

void incr_hand_add(struct incr_hand *hand, struct incr_planner *planner, struct incr_task *task)
{
    drop_oldest(hand, planner, hand->count == INCR_HAND_SIZE);
    hand->waiting[hand->count++] = task;
}

/* Newest first: an older task at the same address has ended and been freed. */
struct incr_task *incr_hand_take(struct incr_hand *hand, struct incr_planner *planner,
                                 const void *user)
{
    for (int i = hand->count; i-- > 0;)
        if (hand->waiting[i]->user == user) {
            drop_oldest(hand, planner, i);
            return take_oldest(hand);
        }
    return NULL;
}

void incr_hand_turn(struct incr_hand *hand, struct incr_planner *planner, struct incr_task *next)
{
    struct incr_task *task = hand->running;
    if (!task && !next)
        return;
    hand->running = next;
    atomic_store_explicit(&hand->running_user, next ? next->user : NULL, memory_order_relaxed);
    if (task)
        incr_planner_end(planner, task, task->end_us ? task->end_us : starpu_timing_now());
}

void incr_hand_clear(struct incr_hand *hand, struct incr_planner *planner)
{
    incr_hand_turn(hand, planner, NULL);
    drop_oldest(hand, planner, hand->count);
}
