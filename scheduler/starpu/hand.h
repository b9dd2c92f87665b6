/* The tasks that one worker has taken from a planner. Only that worker touches its hand, so it
 * runs them, and notes their times, without the lock. */
#ifndef INCR_STARPU_HAND_H
#define INCR_STARPU_HAND_H

#include "scheduler/place/planner.h"

/* Twice the most that a worker takes at once, which leaves room for a pipeline and pinned tasks. */
enum {
    INCR_HAND_BATCH = 16,
    INCR_HAND_SIZE = 2 * INCR_HAND_BATCH
};

/* A ring with four cursors, which only rise: reported <= ended <= given <= taken. */
struct incr_hand {
    _Alignas(64) unsigned reported; /* to the planner, as finished */
    unsigned ended;
    unsigned given;      /* to StarPU */
    unsigned taken;      /* from the planner */
    unsigned idle_polls; /* in a row */
    /* An accelerator's running task, if it will have ended when the worker next asks for one. */
    const void *synchronous;
    struct incr_assignment ring[INCR_HAND_SIZE];
};

void incr_hand_add(struct incr_hand *hand, struct incr_assignment assignment);

/* The next task to give to StarPU, or NULL. */
const struct incr_assignment *incr_hand_give(struct incr_hand *hand);

/* Takes back the task just given, which will not run here. */
void incr_hand_withdraw(struct incr_hand *hand);

/* The worker starts `user`'s task. Returns its record, or NULL if the task is not in the hand.
 * Tasks given before it have ended, even if StarPU never said so. */
struct incr_task *incr_hand_start(struct incr_hand *hand, const void *user);

/* The worker starts a task that did not come from its hand: `assignment` goes first. */
void incr_hand_insert(struct incr_hand *hand, struct incr_assignment assignment);

/* The running task has ended. Returns its record, or NULL if that task is not `user`'s. */
struct incr_task *incr_hand_end(struct incr_hand *hand, const void *user);

/* Everything given so far has ended. */
void incr_hand_abandon(struct incr_hand *hand);

/* Under the lock: finishes the ended tasks. */
void incr_hand_report(struct incr_hand *hand, struct incr_planner *planner);

#endif
