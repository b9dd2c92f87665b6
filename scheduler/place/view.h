/* The run as one worker sees it when it asks for a task. */
#ifndef INCR_PLACE_VIEW_H
#define INCR_PLACE_VIEW_H

#include "scheduler/place/state.h"

struct incr_view {
    struct incr_planner *planner;
    int worker, device, node;
    bool accelerator;
    bool free;    /* it has no task in hand, or only one whose end the program holds back */
    bool starved; /* an idle accelerator that has declined all the tasks whose data it has */
    double now_us;
    struct incr_rank bar;           /* it has a task of this rank in any case */
    int64_t stock_priority;         /* the highest among the tasks whose data an accelerator has */
    double first_turn, us_per_turn; /* the earliest of the ready tasks, and the machine's pace */
    struct incr_horizon horizon;
    double ready_us;                  /* the part of the horizon's work that is ready */
    double wait_us[INCR_MAX_DEVICES]; /* until each device could start a further task */
};

void incr_view_open(struct incr_view *view, struct incr_planner *planner, int worker,
                    double now_us);

/* How long before the end of the run the task has to end. */
double incr_due_us(const struct incr_view *view, const struct incr_task *task);

/* Whether more tasks of lower priority may start before this ready one. */
bool incr_may_be_overtaken(const struct incr_view *view, const struct incr_task *task);

#endif
