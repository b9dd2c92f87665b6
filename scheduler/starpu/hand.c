#include "scheduler/starpu/hand.h"

static struct incr_assignment *slot(struct incr_hand *hand, unsigned cursor)
{
    return &hand->ring[cursor % INCR_HAND_SIZE];
}

void incr_hand_add(struct incr_hand *hand, struct incr_assignment assignment)
{
    *slot(hand, hand->taken++) = assignment;
}

const struct incr_assignment *incr_hand_give(struct incr_hand *hand)
{
    return hand->given == hand->taken ? NULL : slot(hand, hand->given++);
}

/* Moves the entry at `cursor` back to the first place among those that have not ended. */
static void bring_forward(struct incr_hand *hand, unsigned cursor)
{
    const struct incr_assignment moved = *slot(hand, cursor);
    for (; cursor != hand->ended; cursor--)
        *slot(hand, cursor) = *slot(hand, cursor - 1);
    *slot(hand, cursor) = moved;
}

void incr_hand_withdraw(struct incr_hand *hand)
{
    bring_forward(hand, hand->given - 1);
    hand->ended++;
}

struct incr_task *incr_hand_start(struct incr_hand *hand, const void *user)
{
    /* Newest first: an older task at the same address has ended and been freed. */
    for (unsigned cursor = hand->given; cursor != hand->ended; cursor--)
        if (slot(hand, cursor - 1)->user == user) {
            hand->ended = cursor - 1;
            return slot(hand, cursor - 1)->task;
        }
    return NULL;
}

void incr_hand_insert(struct incr_hand *hand, struct incr_assignment assignment)
{
    if (hand->synchronous)
        incr_hand_end(hand, hand->synchronous);
    incr_hand_add(hand, assignment);
    bring_forward(hand, hand->taken - 1);
    hand->given++;
}

struct incr_task *incr_hand_end(struct incr_hand *hand, const void *user)
{
    if (hand->ended == hand->given || slot(hand, hand->ended)->user != user)
        return NULL;
    hand->synchronous = NULL;
    return slot(hand, hand->ended++)->task;
}

void incr_hand_abandon(struct incr_hand *hand)
{
    hand->ended = hand->given;
    hand->synchronous = NULL;
}

void incr_hand_report(struct incr_hand *hand, struct incr_planner *planner)
{
    for (; hand->reported != hand->ended; hand->reported++)
        incr_planner_finish(planner, slot(hand, hand->reported)->task);
}
