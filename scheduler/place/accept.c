#include "scheduler/place/accept.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/group.h"
#include "scheduler/place/probe.h"

#include <math.h>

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

static struct incr_offer rival_offer(const struct incr_planner *planner,
                                     const struct incr_offer *offer, int device)
{
    return incr_offer_of(planner, offer->task, planner->sites[device].soonest, offer->ahead);
}

/* The soonest that any rival would be done with the task, after those before it in its queue. */
static double rival_done_us(const struct incr_planner *planner, const struct incr_survey *survey,
                            const struct incr_offer *offer, uint32_t rivals)
{
    const struct incr_task *task = offer->task;
    double soonest_us = INFINITY;
    INCR_EACH_BIT (d, rivals) {
        const struct incr_offer rival = rival_offer(planner, offer, d);
        soonest_us = fmin(soonest_us, incr_offer_done_us(planner, survey, &rival));
    }
    /* What one core declines, all do, so the rivals would have to run those tasks without them. */
    const bool is_core = !(planner->accelerators & INCR_BIT(offer->device));
    const double us_per_work = is_core && offer->ahead
                                   ? incr_group_fluid_us_per_work(planner, task->group, rivals)
                                   : task->group->fluid_us_per_work;
    return soonest_us + offer->ahead * us_per_work * incr_effort(task);
}

/* Whether the accelerator that has the task's data can take it now, and would be done sooner. */
static bool holder_is_sooner(const struct incr_planner *planner, const struct incr_survey *survey,
                             const struct incr_offer *offer, int device)
{
    if (!offer->move.back_us || planner->machine->devices[device].node != offer->task->queue ||
        offer->ahead + planner->seats[planner->sites[device].soonest].held >= PLAN_DEPTH)
        return false;
    const struct incr_offer holder = rival_offer(planner, offer, device);
    return incr_offer_done_us(planner, survey, &holder) <
           incr_offer_done_us(planner, survey, offer);
}

/* Whether every ready task can have an idle core, which would end this one sooner. */
static bool idle_core_is_sooner(const struct incr_planner *planner, const struct incr_offer *offer,
                                int device)
{
    const struct incr_site *site = &planner->sites[device];
    const struct incr_forecast *forecasts = offer->task->group->class->forecasts;
    if ((uint32_t)(site->members - site->busy) < planner->ready ||
        forecasts[device].basis != INCR_BASIS_MEASURED ||
        forecasts[offer->device].basis != INCR_BASIS_MEASURED)
        return false;
    const struct incr_offer core = rival_offer(planner, offer, device);
    return core.time_us + core.move.fetch_us / (1 + core.move.rounds) <
           offer->time_us + planner->seats[offer->worker].backlog_us;
}

/* Accelerators choose first, and a chain mostly fits the horizon anywhere. Without this, they
 * would take chains from each other, and from cores that have nothing else to do. */
static bool is_better_left(const struct incr_planner *planner, const struct incr_survey *survey,
                           const struct incr_offer *offer, uint32_t rivals)
{
    if (!offer->task->chain || survey->unseen_after_us)
        return false;
    INCR_EACH_BIT (d, rivals) {
        const struct incr_site *site = &planner->sites[d];
        if (site->declined == planner->generation || planner->seats[site->soonest].absent)
            continue;
        if (planner->accelerators & INCR_BIT(d) ? holder_is_sooner(planner, survey, offer, d)
                                                : idle_core_is_sooner(planner, offer, d))
            return true;
    }
    return false;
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

    if (incr_probe_is_unwise(planner, survey, offer))
        return INCR_REFUSAL_UNTRIED;

    /* The last free core is kept for the work that cores do best. */
    if ((!task->chain || survey->unseen_after_us) && survey->core_work_pending &&
        site->busy + 1 == site->members && site->members > 1)
        return INCR_REFUSAL_SLOW;

    /* The trip to the core and back would take more of the bus than the task takes of the GPUs. */
    const double trip_us = offer->move.fetch_us + offer->move.back_us;
    if ((task->after_us || survey->unseen_after_us || offer->move.rounds) &&
        trip_us * __builtin_popcount(accelerators) > offer->best_us)
        return INCR_REFUSAL_TRANSFERS;
    return INCR_REFUSAL_NONE;
}

/* How long this task would hold up the successor of the task `ahead`, past its slack. */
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

/* For the report. A device that is still busy with a probe is late whatever the transfers. */
static enum incr_refusal reason_for_lateness(const struct incr_planner *planner,
                                             const struct incr_offer *offer)
{
    const bool measured = incr_offer_forecast(offer)->basis == INCR_BASIS_MEASURED;
    const double backlog_us = measured ? 0 : planner->seats[offer->worker].backlog_us;
    if (offer->move.fetch_us + offer->move.home_us > offer->time_us + backlog_us)
        return INCR_REFUSAL_TRANSFERS;
    return measured || backlog_us > offer->time_us ? INCR_REFUSAL_SLOW : INCR_REFUSAL_UNTRIED;
}

enum incr_refusal incr_refusal_of(const struct incr_planner *planner,
                                  const struct incr_survey *survey, const struct incr_offer *offer)
{
    const uint32_t rivals = rivals_of(planner, offer);
    /* Tasks may wait for each other in ways that we cannot see, so no refusal lasts for ever. */
    if (!rivals || survey->quiet_us > STALL_US + offer->time_us)
        return INCR_REFUSAL_NONE;
    if (would_block(planner, survey, offer))
        return INCR_REFUSAL_SLOW;
    const bool accelerator = planner->machine->devices[offer->device].accelerator;
    if (accelerator && is_better_left(planner, survey, offer, rivals))
        return INCR_REFUSAL_SLOW;
    /* A veto needs someone who will act: a running task's end, or an accelerator yet to answer. */
    const bool may_veto = planner->held || rivals & planner->accelerators;
    if (may_veto && !accelerator) {
        const enum incr_refusal veto = core_veto(planner, survey, offer);
        if (veto)
            return veto;
    }
    if (incr_offer_delay_us(planner, survey, offer) <= 0 ||
        incr_offer_done_us(planner, survey, offer) <= rival_done_us(planner, survey, offer, rivals))
        return INCR_REFUSAL_NONE;
    return reason_for_lateness(planner, offer);
}
