#include "scheduler/place/score.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/judge.h"

#include <string.h>

/* Puts work that no device does much faster before any other. */
static const double OWN_WORK = 100;
/* The advantage on a task that the other kind of device cannot run, and the most on any. */
static const double UTMOST_ADVANTAGE = 8;

/* To within 0.005, in a tenth of the library's time: a decision may take a hundred. */
static double quick_log(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const float fraction = (bits & 0x7FFFFF) * 0x1p-23F;
    return 0.693147F * ((int)(bits >> 23 & 0xFF) - 127 + fraction * (1.3466F - 0.3466F * fraction));
}

/* Where its time is a guess, a device tries small tasks first, and a core is glad of any figure. */
static double curiosity(const struct incr_view *view, const struct incr_task *task)
{
    const struct incr_class *class = task->group->class;
    const struct incr_forecast *forecast = &class->forecasts[view->device];
    if (forecast->basis != INCR_BASIS_GUESS)
        return 0;
    const bool first = !view->accelerator && !incr_cell_of(class, view->device, 0)->running;
    return first * quick_log(forecast->doubt) -
           (task->due_us ? 0 : 3 * quick_log(task->work / class->codelet->first->work));
}

double incr_score(const struct incr_view *view, const struct incr_offer *offer, double busy_us,
                  double slack_us)
{
    const struct incr_task *task = offer->task;
    const struct incr_group *group = task->group;
    const struct incr_forecast *forecasts = group->class->forecasts;
    const double *prices = view->planner->plan.prices.worker;
    const double price = prices[view->device];
    const double cost_us =
        price * offer->time_us + offer->home_us + (view->accelerator ? 0 : offer->toll_us);
    const double worth =
        group->fluid_us_per_work * incr_effort(task) / cost_us * offer->time_us / busy_us;
    const bool helper = incr_is_helper(group, view->device);
    const double score =
        helper ? quick_log(worth) : OWN_WORK + quick_log(worth * view->horizon.end_us / slack_us);

    const int other = group->fastest[!view->accelerator];
    if (other < 0)
        return score + ADVANTAGE_WEIGHT * UTMOST_ADVANTAGE;
    const double advantage = quick_log(prices[other] * forecasts[other].us_per_work /
                                       (price * forecasts[view->device].us_per_work));
    return score +
           ADVANTAGE_WEIGHT * (advantage < UTMOST_ADVANTAGE ? advantage : UTMOST_ADVANTAGE) +
           curiosity(view, task);
}

/* The program's priority decides in favour of a task that nothing is seen to wait for. */
bool incr_is_better(const struct incr_offer *offer, const struct incr_offer *best)
{
    const struct incr_task *task = offer->task, *other = best->task;
    if (!other)
        return true;
    if (task->queued.rank != other->queued.rank)
        return task->queued.rank > other->queued.rank;
    if (task->priority != other->priority &&
        !(task->priority > other->priority ? task : other)->path_us)
        return task->priority > other->priority;
    return offer->score > best->score + 1e-6;
}

void incr_consider(const struct incr_view *view, struct incr_offer *offer, struct incr_offer *best)
{
    if (!incr_is_better(offer, best))
        return;
    if (incr_judge(view, offer))
        *best = *offer;
    else if (!best->task && (!best->time_us || offer->time_us < best->time_us))
        best->time_us = offer->time_us;
}
