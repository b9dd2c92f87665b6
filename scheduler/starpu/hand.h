/* The tasks that one worker has been given. Only that worker touches its hand, so it runs them, and
 * notes their times, without the lock. */
#ifndef INCR_STARPU_HAND_H
#define INCR_STARPU_HAND_H

#include "scheduler/place/planner.h"

/* Twice StarPU's deepest pipeline, which leaves room for pinned tasks. */
enum {
    INCR_HAND_SIZE = 8
};

/* A ring with three cursors, which only rise: reported <= ended <= given. */
struct incr_hand {
    _Alignas(64) unsigned reported; /* to the planner, as finished */
    unsigned ended;
    unsigned given;
    unsigned idle_polls; /* in a row */
    unsigned nested;     /* the context that the worker last passed a task down to */
    bool passed_down;    /* it did so when it last asked for a task */
    _Atomic bool lent;   /* to another worker's nested context; that worker sets this */
    /* An accelerator's running task, if it will have ended when the worker next asks for one. */
    const void *synchronous;
    struct incr_task *ring[INCR_HAND_SIZE];
};

/* Under the lock: finishes the ended tasks, and any so old that they must have ended. */
void incr_hand_report(struct incr_hand *hand, struct incr_planner *planner);

/* After a report, there is room for one more task. */
void incr_hand_add(struct incr_hand *hand, struct incr_task *task);

/* The same for a task that the worker is starting, though it did not come from the planner. */
void incr_hand_insert(struct incr_hand *hand, struct incr_task *task);

/* Takes back the task just added, which will not run here. */
void incr_hand_withdraw(struct incr_hand *hand);

/* The worker starts `user`'s task. Returns its record, or NULL if the task is not in the hand.
 * Tasks given before it have ended, even if StarPU never said so. */
struct incr_task *incr_hand_start(struct incr_hand *hand, const void *user);

/* The running task has ended. Returns its record, or NULL if that task is not `user`'s. */
struct incr_task *incr_hand_end(struct incr_hand *hand, const void *user);

/* Everything given so far has ended. */
void incr_hand_abandon(struct incr_hand *hand);

#endif
