/* What running a task on a device costs in transfers. */
#ifndef INCR_PLACE_MOVE_H
#define INCR_PLACE_MOVE_H

#include "scheduler/place/state.h"

struct incr_move {
    double fetch_us; /* to bring in what is not there */

    double share_us; /* this task's share of the round trip, among all uses of the data */
    double out_us;   /* to take what it writes home */
    double home_us;  /* the part of that which will follow this very task */
    double back_us;  /* to return what it writes to the accelerator that has it now */

    int rounds; /* how often the program has come back to this data */
};

struct incr_move incr_move_cost(const struct incr_planner *planner, const struct incr_task *task,
                                int device);

/* Asks the runtime where the task's data is, and sets the queue that the task belongs in. */
void incr_move_locate(const struct incr_planner *planner, struct incr_task *task);

/* The task will run on `device`, so its data will be there. */
void incr_move_commit(const struct incr_planner *planner, const struct incr_task *task, int device);

#endif
