#include "scheduler/place/accept.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/graph.h"
#include "scheduler/place/group.h"

#include <math.h>

static const struct incr_forecast *forecast_of(const struct incr_task *task, int device)
{
    return &task->group->class->forecasts[device];
}

/* From now until the task would end, at worst, on a worker with that backlog. */
static double end_us(const struct incr_planner *planner, const struct incr_survey *survey,
                     const struct incr_offer *offer)
{
    const double link_us = fmax(0, planner->bus_free_us - survey->now_us);
    const double arrival_us = offer->move.fetch_us ? link_us + offer->move.fetch_us : 0;
    /* A wrong guess about a task that nothing waits for is the price of learning. */
    const struct incr_forecast *forecast = forecast_of(offer->task, offer->device);
    const bool free_probe = forecast->basis == INCR_BASIS_GUESS && offer->task->chain;
    double time_us = offer->time_us * (free_probe ? PROBE_OPTIMISM : forecast->doubt);
    /* A slow device's own samples lag behind uneven work. The best device's are fresh. */
    const struct incr_group *group = offer->task->group;
    if (group->uneven && offer->device != group->best_device)
        time_us = fmax(time_us, group->standings[offer->device].slowdown * offer->best_us);
    return fmax(planner->seats[offer->worker].backlog_us, arrival_us) + time_us;
}

/* The same, with what the placement still costs afterwards. A private chain stays where it is. */
static double done_us(const struct incr_planner *planner, const struct incr_survey *survey,
                      const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const double rest_us =
        task->chain && task->after_us
            ? task->after_us * offer->time_us / offer->best_us + offer->move.out_us
            : offer->move.home_us;
    return end_us(planner, survey, offer) + rest_us;
}

/* How far past the horizon the run would end if this worker took the task. */
static double delay_us(const struct incr_planner *planner, const struct incr_survey *survey,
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

/* The devices that the worker could leave the task to. When nothing is running, one that has just
 * declined is not among them, or all might wait for each other. */
static uint32_t rivals_of(const struct incr_planner *planner, const struct incr_offer *offer)
{
    uint32_t rivals = offer->task->group->devices & ~INCR_BIT(offer->device);
    if (offer->task->group->brief && !planner->machine->nodes[offer->task->queue].remote)
        rivals &= ~planner->accelerators; /* they may not even look at it */
    INCR_EACH_BIT (d, planner->held ? 0 : rivals)
        if (planner->sites[d].declined == planner->generation)
            rivals &= ~INCR_BIT(d);
    if (planner->machine->workers[offer->worker].pace > 1 &&
        !offer->task->group->eligibility.partial)
        rivals |= INCR_BIT(offer->device);
    return rivals;
}

/* The soonest that any rival would be done with the task, after those before it in its queue. */
static double rival_done_us(const struct incr_planner *planner, const struct incr_survey *survey,
                            const struct incr_offer *offer, uint32_t rivals)
{
    const struct incr_task *task = offer->task;
    double soonest_us = INFINITY;
    INCR_EACH_BIT (d, rivals) {
        struct incr_offer rival = *offer;
        rival.device = d;
        rival.worker = planner->sites[d].soonest;
        rival.time_us = incr_group_time_us(planner, task->group, d, incr_effort(task)) *
                        planner->machine->workers[rival.worker].pace;
        rival.move = incr_move_cost(planner, task, d);
        soonest_us = fmin(soonest_us, done_us(planner, survey, &rival));
    }
    return soonest_us + offer->ahead * task->group->fluid_us_per_work * incr_effort(task);
}

/* Whether it is too early, or too dear, to try a core on this task. Until an accelerator has been
 * measured the horizon means little; but a core waits no longer than a mistake would have cost. */
static bool is_bad_probe(const struct incr_planner *planner, const struct incr_survey *survey,
                         const struct incr_offer *offer)
{
    const struct incr_group *group = offer->task->group;
    const struct incr_forecast *forecast = forecast_of(offer->task, offer->device);
    const double worst_us = offer->time_us * forecast->doubt;
    if (forecast->basis == INCR_BASIS_MEASURED || survey->quiet_us > worst_us)
        return false;
    if (!offer->task->chain && (group->guessed || worst_us > PROBE_HORIZON_SHARE * survey->horizon_us))
        return true;
    if (group->class->unit != INCR_UNIT_FLOPS) /* then nothing but a probe can tell */
        return false;
    if (group->guessed)
        return survey->now_us - group->first_ready_us < HEAD_START * worst_us;
    const double share = planner->sites[offer->device].members * group->fluid_us_per_work *
                         incr_effort(offer->task) / offer->time_us;
    return share * (survey->horizon_us + survey->coming_us) < PROBE_RISK * worst_us;
}

/* Reasons for a core to leave a task alone, however much time there seems to be. */
static enum incr_refusal core_veto(const struct incr_planner *planner,
                                   const struct incr_survey *survey, const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const struct incr_site *site = &planner->sites[offer->device];
    const uint32_t accelerators = task->group->devices & planner->accelerators;
    if (!accelerators || offer->time_us <= SLOW_RATIO * offer->best_us)
        return INCR_REFUSAL_NONE;

    if (is_bad_probe(planner, survey, offer))
        return INCR_REFUSAL_UNTRIED;

    /* The last free core is kept for the work that cores do best. */
    if ((!task->chain || survey->unseen_after_us) && survey->core_work_pending &&
        site->busy + 1 == site->members && site->members > 1)
        return INCR_REFUSAL_SLOW;

    /* The trip to the core and back would take more of the bus than the task takes of the GPUs. */
    const double trip_us = offer->move.fetch_us + offer->move.back_us;
    if ((task->after_us || survey->unseen_after_us || offer->move.comes_again) &&
        VETO_PRICE * trip_us * __builtin_popcount(accelerators) > offer->best_us)
        return INCR_REFUSAL_TRANSFERS;
    return INCR_REFUSAL_NONE;
}

/* How long this task would hold up the successor of the worker's latest task, past its slack. */
static double holdup_us(const struct incr_survey *survey, const struct incr_offer *offer,
                        const struct incr_task *ahead, double ahead_end_us, double own_end_us)
{
    if (!ahead || ahead->chain || offer->task->after_us + offer->time_us >= ahead->after_us)
        return 0;
    return fmin(own_end_us - ahead_end_us,
                own_end_us + ahead->after_us * survey->stretch - survey->horizon_us);
}

/* The successor of a critical task needs a free accelerator: the same one, or any after a core. */
static bool would_block(const struct incr_planner *planner, const struct incr_survey *survey,
                        const struct incr_offer *offer)
{
    const struct incr_seat *seat = &planner->seats[offer->worker];
    const double end_us = seat->backlog_us + offer->time_us;
    if (holdup_us(survey, offer, seat->last, seat->backlog_us, end_us) > 0)
        return true;
    if (!survey->critical_on_core || !(planner->accelerators & INCR_BIT(offer->device)))
        return false;
    const double critical_end_us =
        planner->seats[survey->critical_on_core->placed.worker].backlog_us;
    INCR_EACH_BIT (d, planner->accelerators & ~INCR_BIT(offer->device))
        if (planner->seats[planner->sites[d].soonest].backlog_us <=
            fmax(critical_end_us, seat->backlog_us))
            return false;
    return holdup_us(survey, offer, survey->critical_on_core, critical_end_us, end_us) > 0;
}

enum incr_refusal incr_refusal_of(const struct incr_planner *planner,
                                  const struct incr_survey *survey, const struct incr_offer *offer)
{
    const uint32_t rivals = rivals_of(planner, offer);
    /* Tasks may wait for each other in ways that we cannot see, so no refusal lasts for ever. */
    if (!rivals || survey->quiet_us > STALL_US + offer->time_us)
        return INCR_REFUSAL_NONE;
    /* A brief task is never worth a transfer to an accelerator. */
    if (X_BR && offer->task->group->brief && offer->move.fetch_us && planner->accelerators & INCR_BIT(offer->device) && survey->quiet_us < PATIENCE_US && planner->held)
        return INCR_REFUSAL_TRANSFERS;
    if (would_block(planner, survey, offer))
        return INCR_REFUSAL_SLOW;
    if (planner->held && !planner->machine->devices[offer->device].accelerator) {
        const enum incr_refusal veto = core_veto(planner, survey, offer);
        if (veto)
            return veto;
    }
    if (delay_us(planner, survey, offer) <= 0 ||
        done_us(planner, survey, offer) <= rival_done_us(planner, survey, offer, rivals))
        return INCR_REFUSAL_NONE;
    if (offer->move.fetch_us + offer->move.home_us > offer->time_us)
        return INCR_REFUSAL_TRANSFERS;
    return forecast_of(offer->task, offer->device)->basis == INCR_BASIS_MEASURED
               ? INCR_REFUSAL_SLOW
               : INCR_REFUSAL_UNTRIED;
}

/* An idle device earns a budget for mistakes: a small share of the time since it last ran the
 * class, and more if it, or one of its kind, has been much faster. It tries again once the budget
 * covers the delay that the task would cause. */
bool incr_retry_is_due(const struct incr_planner *planner, const struct incr_survey *survey,
                       const struct incr_offer *offer)
{
    const struct incr_group *group = offer->task->group;
    const struct incr_forecast *forecast = forecast_of(offer->task, offer->device);
    const struct incr_cell *cell =
        incr_cell_of(group->class, offer->device, forecast->implementation);
    const double delay = delay_us(planner, survey, offer);
    /* The last task of a graph leaves nothing to gain, but a lone task may be one of many rounds.
     */
    const bool last = group->unplaced == 1 && planner->running;
    if (last || cell->running || planner->seats[offer->worker].held || delay <= 0)
        return false;

    const double hope = incr_forecast_hope(planner->knowledge, group->class, offer->device);
    const bool harmless = offer->task->chain && !survey->unseen_after_us;
    const bool within_reach = offer->time_us < RETRY_REACH * survey->horizon_us;
    double gain = harmless && within_reach ? RETRY_LEAST_GAIN : 0;
    if (hope && SLOW_RATIO * hope < forecast->us_per_work)
        gain = fmax(
            gain, fmin(1, planner->sites[offer->device].members * group->fluid_us_per_work / hope));
    const double budget_share =
        RETRY_BUDGET +
        RETRY_GAIN_SHARE * gain * pow(RETRY_DECAY, group->standings[offer->device].failed_retries);
    const double since_us = fmax(cell->sampled_us, group->first_ready_us);
    return budget_share * (survey->now_us - since_us) >=
           fmax(delay, offer->task->chain ? offer->best_us : offer->time_us);
}
