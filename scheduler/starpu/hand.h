/* The recorded tasks that one worker has been given. StarPU does not always say when a task has
 * ended, nor on which thread, so the worker also infers it from what it does next. */
#ifndef INCR_STARPU_HAND_H
#define INCR_STARPU_HAND_H

#include "scheduler/place/planner.h"

/* StarPU's deepest pipeline. */
enum {
    INCR_HAND_SIZE = 4
};

/* All but the atomic fields are the worker's own. */
struct incr_hand {
    _Alignas(64) struct incr_task *running;
    void *_Atomic running_user; /* another thread clears this if it sees that task end */
    bool synchronous;           /* the task will have ended when the worker next asks for one */
    int count;
    struct incr_task *waiting[INCR_HAND_SIZE]; /* the oldest first */

    int64_t priority;    /* that a spilled task needs, to go before the planner's next */
    unsigned idle_polls; /* in a row */
    unsigned nested;     /* the context that the worker last passed a task down to */
    bool passed_down;    /* it did so when it last asked for a task */
    _Atomic bool lent;   /* to another worker's nested context; that worker sets this */
};

void incr_hand_add(struct incr_hand *hand, struct incr_planner *planner, struct incr_task *task);

/* Takes `user`'s task from the waiting ones, or returns NULL. Those before it will not run here. */
struct incr_task *incr_hand_take(struct incr_hand *hand, struct incr_planner *planner,
                                 const void *user);

/* The running task, if there is one, has ended. `next` runs now, and may be NULL. */
void incr_hand_turn(struct incr_hand *hand, struct incr_planner *planner, struct incr_task *next);

/* Everything given so far has ended. */
void incr_hand_clear(struct incr_hand *hand, struct incr_planner *planner);

#endif
