#include "scheduler/starpu/hand.h"

static struct incr_task **slot(struct incr_hand *hand, unsigned cursor)
{
    return &hand->ring[cursor % INCR_HAND_SIZE];
}

void incr_hand_report(struct incr_hand *hand, struct incr_planner *planner)
{
    hand->ended += hand->given - hand->ended == INCR_HAND_SIZE;
    for (; hand->reported != hand->ended; hand->reported++)
        incr_planner_finish(planner, *slot(hand, hand->reported));
}

void incr_hand_add(struct incr_hand *hand, struct incr_task *task)
{
    *slot(hand, hand->given++) = task;
}

/* Moves the newest entry to the first place among those that have not ended. */
static void bring_forward(struct incr_hand *hand)
{
    struct incr_task *moved = *slot(hand, hand->given - 1);
    for (unsigned cursor = hand->given - 1; cursor != hand->ended; cursor--)
        *slot(hand, cursor) = *slot(hand, cursor - 1);
    *slot(hand, hand->ended) = moved;
}

void incr_hand_insert(struct incr_hand *hand, struct incr_task *task)
{
    if (hand->synchronous)
        incr_hand_end(hand, hand->synchronous);
    incr_hand_add(hand, task);
    bring_forward(hand);
}

void incr_hand_withdraw(struct incr_hand *hand)
{
    bring_forward(hand);
    hand->ended++;
}

struct incr_task *incr_hand_start(struct incr_hand *hand, const void *user)
{
    /* Newest first: an older task at the same address has ended and been freed. */
    for (unsigned cursor = hand->given; cursor != hand->ended; cursor--)
        if ((*slot(hand, cursor - 1))->user == user) {
            hand->ended = cursor - 1;
            return *slot(hand, cursor - 1);
        }
    return NULL;
}

struct incr_task *incr_hand_end(struct incr_hand *hand, const void *user)
{
    if (hand->ended == hand->given || (*slot(hand, hand->ended))->user != user)
        return NULL;
    hand->synchronous = NULL;
    return *slot(hand, hand->ended++);
}

void incr_hand_abandon(struct incr_hand *hand)
{
    hand->ended = hand->given;
    hand->synchronous = NULL;
}
