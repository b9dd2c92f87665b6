/* One ready task, as one worker would run it. */
#ifndef INCR_PLACE_OFFER_H
#define INCR_PLACE_OFFER_H

#include "scheduler/place/move.h"
#include "scheduler/place/survey.h"

struct incr_offer {
    struct incr_task *task;
    int worker, device;
    uint32_t ahead; /* tasks before it in its queue */
    double time_us; /* on this worker, transfers aside */
    double best_us; /* on the fastest device */
    struct incr_move move;
    bool retry; /* it would be declined, but the device deserves another try */
};

struct incr_offer incr_offer_of(const struct incr_planner *planner, struct incr_task *task,
                                int worker, uint32_t ahead);

static inline const struct incr_forecast *incr_offer_forecast(const struct incr_offer *offer)
{
    return &offer->task->group->class->forecasts[offer->device];
}

/* From now until the task, and all that placing it here entails, would be done, at worst. */
double incr_offer_done_us(const struct incr_planner *planner, const struct incr_survey *survey,
                          const struct incr_offer *offer);

/* How far past the horizon the run would end if the worker took the task. */
double incr_offer_delay_us(const struct incr_planner *planner, const struct incr_survey *survey,
                           const struct incr_offer *offer);

#endif
