#include "scheduler/place/offer.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/graph.h"
#include "scheduler/place/group.h"

#include <math.h>

struct incr_offer incr_offer_of(const struct incr_planner *planner, struct incr_task *task,
                                int worker, uint32_t ahead)
{
    const struct incr_worker *self = &planner->machine->workers[worker];
    const double effort = incr_effort(task);
    return (struct incr_offer){
        .task = task,
        .worker = worker,
        .device = self->device,
        .ahead = ahead,
        .time_us = incr_group_time_us(planner, task->group, self->device, effort) * self->pace,
        .best_us = task->group->best_us_per_work * effort,
        .move = incr_move_cost(planner, task, self->device),
    };
}

/* From now until the task would end, at worst, on a worker with that backlog. */
static double end_us(const struct incr_planner *planner, const struct incr_survey *survey,
                     const struct incr_offer *offer)
{
    const double link_us = incr_bus_backlog_us(planner, survey->now_us);
    const double arrival_us = offer->move.fetch_us ? link_us + offer->move.fetch_us : 0;
    /* A blind guess about a task that nothing waits for is the price of learning. */
    const struct incr_forecast *forecast = incr_offer_forecast(offer);
    const bool free_probe = forecast->basis == INCR_BASIS_GUESS && offer->task->chain &&
                            offer->task->group->class->unit != INCR_UNIT_FLOPS;
    double time_us = offer->time_us * (free_probe ? PROBE_OPTIMISM : forecast->doubt);
    /* A slow device's own samples lag behind uneven work. The best device's are fresh. */
    const struct incr_group *group = offer->task->group;
    if (group->uneven && offer->time_us > SLOW_RATIO * offer->best_us)
        time_us = fmax(time_us, group->standings[offer->device].slowdown * offer->best_us);
    return fmax(planner->seats[offer->worker].backlog_us, arrival_us) + time_us;
}

/* A private chain is taken to stay where it is. */
double incr_offer_done_us(const struct incr_planner *planner, const struct incr_survey *survey,
                          const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const double rest_us =
        task->chain && task->after_us
            ? task->after_us * offer->time_us / offer->best_us + offer->move.out_us
            : offer->move.home_us;
    return end_us(planner, survey, offer) + rest_us;
}

double incr_offer_delay_us(const struct incr_planner *planner, const struct incr_survey *survey,
                           const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const double behind_us =
        task->after_us ? offer->move.fetch_us + task->after_us * (task->chain ? 1 : survey->stretch)
                       : 0;
    const double coming_us =
        task->chain ? survey->coming_us * (1 - incr_graph_reuse(&planner->graph, task)) : 0;
    return end_us(planner, survey, offer) + offer->move.home_us +
           fmax(behind_us, survey->unseen_after_us) - survey->horizon_us - coming_us;
}
