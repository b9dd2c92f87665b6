#include "scheduler/place/probe.h"

#include "scheduler/estimate/constants.h"
#include "scheduler/estimate/forecast.h"
#include "scheduler/place/constants.h"

#include <math.h>

static bool holds_probe(const struct incr_seat *seat, const struct incr_codelet *codelet)
{
    for (const struct incr_task *task = seat->first; task; task = task->placed.next)
        if (task->placed.probe && task->group->class->codelet == codelet)
            return true;
    return false;
}

bool incr_probe_is_running(const struct incr_planner *planner, const struct incr_group *group,
                           int worker)
{
    const int device = planner->machine->workers[worker].device;
    if (!planner->machine->devices[device].accelerator || group->devices == INCR_BIT(device))
        return false;
    const struct incr_forecast *forecast = &group->class->forecasts[device];
    if (forecast->basis == INCR_BASIS_GUESS &&
        holds_probe(&planner->seats[worker], group->class->codelet))
        return true;
    const struct incr_cell *cell = incr_cell_of(group->class, device, 0);
    const bool in_doubt = !cell->tasks || (forecast->basis != INCR_BASIS_MEASURED &&
                                           cell->rate.mean > SLOW_RATIO * forecast->us_per_work);
    return cell->running && in_doubt;
}

bool incr_probe_could_be_smaller(const struct incr_planner *planner, const struct incr_group *group,
                                 int device)
{
    const struct incr_class *class = group->class;
    if (class->forecasts[device].basis != INCR_BASIS_GUESS)
        return false;
    for (const struct incr_class *other = class->codelet->classes; other; other = other->next) {
        if (other->bin >= class->bin || other->unit != class->unit ||
            other->forecasts[device].basis != INCR_BASIS_GUESS)
            continue;
        for (const struct incr_group *smaller = planner->groups[other->index]; smaller;
             smaller = smaller->next_of_class)
            if (smaller->ready && smaller->devices & INCR_BIT(device))
                return true;
    }
    return false;
}

/* Until an accelerator has been measured the horizon means little; but a core waits no longer than
 * a mistake would have cost. */
bool incr_probe_is_unwise(const struct incr_planner *planner, const struct incr_survey *survey,
                          const struct incr_offer *offer)
{
    const struct incr_group *group = offer->task->group;
    const struct incr_forecast *forecast = incr_offer_forecast(offer);
    const double worst_us = offer->time_us * forecast->doubt;
    if (forecast->basis == INCR_BASIS_MEASURED || survey->quiet_us > worst_us)
        return false;
    if (!offer->task->chain &&
        (group->guessed || worst_us > PROBE_HORIZON_SHARE * survey->horizon_us))
        return true;
    if (group->class->unit != INCR_UNIT_FLOPS) /* then nothing but a probe can tell */
        return false;
    if (group->guessed && survey->now_us - group->first_ready_us < HEAD_START * worst_us)
        return true;
    const double share = planner->sites[offer->device].members * offer->best_us / offer->time_us;
    const double gain_us =
        fmin(share * survey->horizon_us, group->unplaced_work * group->best_us_per_work);
    /* A rate borrowed from another codelet is that of the core's best kernel: this may be a poor
     * one. */
    const double cost_us =
        fmax(worst_us, offer->task->chain ? 0 : incr_effort(offer->task) / GUESS_CORE_FLOPS_PER_US);
    return gain_us + share * survey->coming_us < PROBE_RISK * cost_us;
}

/* The share of the machine's speed that the device might add, if its figure is out of date. */
static double possible_gain(const struct incr_planner *planner, const struct incr_survey *survey,
                            const struct incr_offer *offer)
{
    const struct incr_group *group = offer->task->group;
    const bool harmless = offer->task->chain && !survey->unseen_after_us;
    const bool within_reach = offer->time_us < RETRY_REACH * survey->horizon_us;
    const double least = harmless && within_reach ? RETRY_LEAST_GAIN : 0;
    const double hope = incr_forecast_hope(planner->knowledge, group->class, offer->device);
    if (!hope || SLOW_RATIO * hope >= incr_offer_forecast(offer)->us_per_work)
        return least;
    const int members = planner->sites[offer->device].members;
    return fmax(least, fmin(1, members * group->fluid_us_per_work / hope));
}

/* An idle device earns a budget for mistakes: a small share of the time since it last ran the
 * class, and more if it, or one of its kind, has been much faster. It tries again once the budget
 * covers the delay that the task would cause. */
bool incr_retry_is_due(const struct incr_planner *planner, const struct incr_survey *survey,
                       const struct incr_offer *offer)
{
    const struct incr_group *group = offer->task->group;
    const struct incr_cell *cell =
        incr_cell_of(group->class, offer->device, incr_offer_forecast(offer)->implementation);
    const double delay_us = incr_offer_delay_us(planner, survey, offer);
    /* A graph's last task leaves nothing to gain, though a lone task may be one of many rounds. */
    const bool last = group->unplaced == 1 && planner->running;
    if (last || cell->running || planner->seats[offer->worker].held || delay_us <= 0)
        return false;

    const double trust = pow(RETRY_DECAY, group->standings[offer->device].failed_retries);
    const double share =
        RETRY_BUDGET + RETRY_GAIN_SHARE * possible_gain(planner, survey, offer) * trust;
    const double idle_us = survey->now_us - fmax(cell->sampled_us, group->first_ready_us);
    return share * idle_us >= fmax(delay_us, offer->task->chain ? offer->best_us : offer->time_us);
}

/* Two tries each, since the first may be a warm-up. A loser is tried again once that costs no more
 * than the retry budget of the time since its last try. */
int incr_probe_implementation(const struct incr_group *group, int device, double now_us)
{
    const uint32_t usable = group->eligibility.implementations[device];
    if (!(usable & (usable - 1)))
        return usable ? __builtin_ctz(usable) : 0;

    int fastest = __builtin_ctz(usable), least_tried = fastest, overdue = -1;
    INCR_EACH_BIT (i, usable) {
        const struct incr_cell *cell = incr_cell_of(group->class, device, i);
        const struct incr_cell *best = incr_cell_of(group->class, device, fastest);
        const struct incr_cell *least = incr_cell_of(group->class, device, least_tried);
        if (cell->tasks + cell->running < least->tasks + least->running)
            least_tried = i;
        if (cell->tasks && (!best->tasks || cell->rate.mean < best->rate.mean))
            fastest = i;
        if (cell->tasks && !cell->running &&
            RETRY_BUDGET * (now_us - cell->sampled_us) > cell->rate.mean * group->class->work)
            overdue = i;
    }
    const struct incr_cell *least = incr_cell_of(group->class, device, least_tried);
    if (least->tasks + least->running < 2)
        return least_tried;
    return overdue >= 0 ? overdue : fastest;
}
