#include "scheduler/place/score.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/judge.h"

#include <math.h>

/* On a task that the other kind of device cannot run, and the most on any. */
static const double UTMOST_ADVANTAGE = 3000;

/* Breaks near ties in favour of tasks that the other kind of device is bad at: the eighth root of
 * how much dearer they are there. */
static double advantage(const struct incr_view *view, const struct incr_group *group)
{
    const double *prices = view->planner->plan.prices.worker;
    const struct incr_forecast *forecasts = group->class->forecasts;
    const int other = group->fastest[!view->accelerator];
    const double ratio = other < 0
                             ? INFINITY
                             : prices[other] * forecasts[other].us_per_work /
                                   (prices[view->device] * forecasts[view->device].us_per_work);
    return sqrt(sqrt(sqrt(fmin(ratio, UTMOST_ADVANTAGE))));
}

/* Where its time is a guess, a device tries small tasks first, and a core is glad of any figure. */
static double trial_bonus(const struct incr_view *view, const struct incr_task *task)
{
    const struct incr_class *class = task->group->class;
    const bool first = !view->accelerator && !incr_cell_of(class, view->device, 0)->running;
    const double smallness = task->due_us ? 1 : class->codelet->first->work / task->work;
    return (first ? class->forecasts[view->device].doubt : 1) * smallness * smallness * smallness;
}

/* Whether the task may wait for the other kind of device, which does it much more cheaply, without
 * being late or breaking the promise of its priority. */
static bool can_wait(const struct incr_view *view, const struct incr_offer *offer, double worth)
{
    const struct incr_task *task = offer->task;
    const int other = task->group->fastest[!view->accelerator];
    if (other < 0 || worth * HELPER_RATIO > 1 || task->group->cheapest != other ||
        !incr_may_be_overtaken(view, task))
        return false;
    const struct incr_forecast *forecast = &task->group->class->forecasts[other];
    return !view->accelerator || (forecast->basis == INCR_BASIS_MEASURED &&
                                  view->wait_us[other] + forecast->us_per_work * incr_effort(task) +
                                          incr_due_us(view, task) <
                                      view->horizon.end_us);
}

/* The score is the task's worth to the machine for each microsecond that it takes here: 1 if no
 * device does it more cheaply. For a device's own work, that is divided by how long the task can
 * wait. */
static void score(const struct incr_view *view, struct incr_offer *offer, double busy_us,
                  double wait_us)
{
    const struct incr_task *task = offer->task;
    const struct incr_class *class = task->group->class;
    const double cost_us = view->planner->plan.prices.worker[view->device] * offer->time_us +
                           offer->home_us + (view->accelerator ? 0 : offer->toll_us);
    offer->helps = incr_is_helper(task->group, view->device);
    const double worth = task->group->fluid_us_per_work * incr_effort(task) / cost_us;
    offer->waits = can_wait(view, offer, worth);
    offer->helps |= offer->waits;
    offer->score = worth * offer->time_us / busy_us / (offer->helps ? 1 : wait_us);
    offer->score *= advantage(view, task->group);
    if (class->forecasts[view->device].basis == INCR_BASIS_GUESS)
        offer->score *= trial_bonus(view, task);
}

/* It can wait until its turn comes. */
void incr_score_run(const struct incr_view *view, struct incr_offer *offer, double busy_us)
{
    const double turns = fmax(0, incr_turn_of(offer->task) - view->first_turn);
    score(view, offer, busy_us, turns * view->us_per_turn + BEND_SHARE * view->horizon.end_us + 1);
}

/* Only the tasks whose turns come next are considered, so among those it can wait for its slack. */
void incr_score_fetch(const struct incr_view *view, struct incr_offer *offer, double busy_us)
{
    const double slack_us =
        view->horizon.end_us - incr_due_us(view, offer->task) - incr_best_us(offer->task);
    score(view, offer, busy_us, fmax(0, slack_us) + offer->fetch_us);
}

bool incr_is_better(const struct incr_offer *offer, const struct incr_offer *best)
{
    if (!best->task)
        return true;
    const struct incr_offer *higher = offer->task->priority > best->task->priority ? offer : best;
    if (offer->task->priority != best->task->priority && !higher->waits)
        return offer->task->priority > best->task->priority;
    return offer->helps != best->helps ? best->helps : offer->score > best->score * (1 + 1e-6);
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
