/* The run as one worker sees it when it asks for a task. */
#ifndef INCR_PLACE_VIEW_H
#define INCR_PLACE_VIEW_H

#include "scheduler/place/state.h"

struct incr_view {
    struct incr_planner *planner;
    int worker, device, node;
    bool accelerator;
    bool starved; /* an idle accelerator that has declined all the tasks whose data it has */
    double now_us;
    struct incr_horizon horizon;
    double wait_us[INCR_MAX_DEVICES]; /* until each device could start a further task */
};

void incr_view_open(struct incr_view *view, struct incr_planner *planner, int worker,
                    double now_us);

/* How long before the end of the run the task has to end. */
double incr_due_us(const struct incr_view *view, const struct incr_task *task);

/* How long the task could wait, and then run on its fastest device, if it is due so. */
static inline double incr_slack_us(const struct incr_view *view, const struct incr_task *task,
                                   double due_us)
{
    const double slack_us = view->horizon.end_us - due_us - incr_best_us(task);
    return slack_us > 0 ? slack_us : 0;
}

#endif
