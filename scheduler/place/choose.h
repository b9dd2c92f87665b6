/* Which of the ready tasks that are in no core's queue a worker runs next. Under the lock. */
#ifndef INCR_PLACE_CHOOSE_H
#define INCR_PLACE_CHOOSE_H

#include "scheduler/place/state.h"

/* Places and returns a task that goes before `bar`; or returns NULL. May leave errands. */
struct incr_task *incr_choose(struct incr_planner *planner, int worker, struct incr_rank bar,
                              double now_us);

/* A rank that a core's own task has to precede, for the core to have no need to ask. */
struct incr_rank incr_choose_front(const struct incr_planner *planner);

#endif
