/* Costs here are in microseconds of the whole run. */
#include "scheduler/place/judge.h"

#include "scheduler/estimate/constants.h"
#include "scheduler/estimate/forecast.h"
#include "scheduler/estimate/probe.h"
#include "scheduler/estimate/sample.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/feed.h"
#include "scheduler/place/idle.h"

#include <math.h>

static const struct incr_forecast *forecast_of(const struct incr_task *task, int device)
{
    return &task->group->class->forecasts[device];
}

/* When the device would have the task done, with each transfer shared among the tasks that need it.
 */
static double done_us(const struct incr_view *view, const struct incr_offer *offer)
{
    return view->wait_us[offer->device] + offer->share_us + offer->time_us + offer->home_us;
}

/* A task may be left to a busy device, since all workers think again when that ends a task. It is
 * left to an idle one only if that would be done sooner, so no two leave it to each other. */
static bool may_leave_to(const struct incr_view *view, const struct incr_offer *offer, int rival)
{
    const struct incr_planner *planner = view->planner;
    const struct incr_device_state *state = &planner->devices[rival];
    if (rival == view->device)
        return planner->machine->devices[rival].slow_workers < planner->plan.prices.members[rival];
    if (!incr_idle_has_worker(planner, rival) || state->prefetches.count)
        return true;
    if (state->declined == planner->generation)
        return false;
    const struct incr_offer other = incr_offer_of(planner, offer->task, rival);
    const double lead_us = done_us(view, offer) - done_us(view, &other);
    return lead_us ? lead_us > 0 : rival < view->device;
}

/* The devices to leave the task to: the one that has its data, and of each kind the one that would
 * be done first. A core that was set apart as slow may leave it to the others of its device. */
static uint32_t rivals_of(const struct incr_view *view, const struct incr_offer *offer)
{
    const struct incr_planner *planner = view->planner;
    const struct incr_task *task = offer->task;
    const struct incr_eligibility *eligibility = &task->group->eligibility;
    const bool slow = planner->machine->workers[view->worker].pace > 1;
    const uint32_t able = eligibility->ability.devices & ~eligibility->partial &
                          planner->plan.prices.devices & ~(slow ? 0 : INCR_BIT(view->device));
    uint32_t holder = 0, soonest[2] = {0};
    double soonest_us[2] = {INFINITY, INFINITY};
    INCR_EACH_BIT (d, incr_feed_binds(planner, task) ? 0 : able) {
        if (!may_leave_to(view, offer, d))
            continue;
        const struct incr_device *device = &planner->machine->devices[d];
        const double end_us =
            view->wait_us[d] + forecast_of(task, d)->us_per_work * incr_effort(task);
        if (end_us < soonest_us[device->accelerator]) {
            soonest_us[device->accelerator] = end_us;
            soonest[device->accelerator] = INCR_BIT(d);
        }
        if (device->node != INCR_HOST && device->node == incr_filed_node(task))
            holder = INCR_BIT(d);
    }
    return holder | soonest[0] | soonest[1];
}

static double idle_share(const struct incr_view *view, int device)
{
    const struct incr_planner *planner = view->planner;
    return planner->machine->devices[device].accelerator
               ? fmin(1, incr_load_idle_share(&planner->devices[device].load,
                                              incr_plan_recent_us(&planner->plan), view->now_us))
               : 0;
}

/* How late the run would be if the accelerators got all the ready tasks like this one. */
static double queue_late_us(const struct incr_view *view, const struct incr_offer *rival)
{
    const struct incr_planner *planner = view->planner;
    const struct incr_task *task = rival->task;
    const struct incr_group *group = task->group;
    double speed = 0;
    INCR_EACH_BIT (d, group->eligibility.ability.devices & planner->plan.prices.devices &
                          planner->machine->accelerators)
        speed += planner->plan.prices.members[d] / forecast_of(task, d)->us_per_work;
    const struct incr_task *last = incr_ready_queue_of(&planner->ready, task)->ends[INCR_BACK];
    const double queue_us = (group->ready - 1) * incr_effort(task) / speed;
    return view->wait_us[rival->device] + queue_us + rival->time_us +
           fmin(incr_due_us(view, task), incr_due_us(view, last)) - view->horizon.end_us;
}

/* What the run loses if the rival gets the task: its lateness, or its time at its price. If one
 * kind of device leaves such tasks, the other is all there is, and its time is the dearer for that.
 * But an accelerator that has lately run out of work is not worth sparing. */
static double rival_cost_us(const struct incr_view *view, const struct incr_offer *rival,
                            double end_us)
{
    const struct incr_planner *planner = view->planner;
    const struct incr_prices *prices = &planner->plan.prices;
    const bool accelerator = planner->machine->devices[rival->device].accelerator;
    const double late_us = end_us + incr_due_us(view, rival->task) - view->horizon.end_us;
    double price = prices->worker[rival->device];
    const double spared_us = rival->time_us * exp(-idle_share(view, rival->device) / IDLE_SHARE);
    if (accelerator == view->accelerator)
        return fmax(late_us, price * spared_us) + rival->home_us;
    price /= fmax(price, accelerator ? prices->accelerator_share : 1 - prices->accelerator_share);
    const double queue_us = view->accelerator ? 0 : queue_late_us(view, rival);
    return fmax(fmax(late_us, queue_us), price * spared_us) + rival->toll_us + rival->home_us;
}

/* A helper's time is in doubt by its figure's uncertainty. Where costs drift from task to task, the
 * fastest device has the later news, and the helper is taken to keep its distance from that. */
static double worst_us(const struct incr_view *view, const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task;
    const double time_us = offer->time_us * view->planner->machine->workers[view->worker].pace;
    if (!incr_is_helper(task->group, offer->device))
        return time_us;
    return fmax(time_us * forecast_of(task, offer->device)->doubt,
                task->group->history[offer->device].slowdown * incr_measured_best_us(task));
}

/* How long the task may take. If this device declined, the others would need longer for the work
 * that is due before the task's successors, and the task has that long. */
static double window_us(const struct incr_view *view, double due_us)
{
    const struct incr_planner *planner = view->planner;
    const double price = planner->plan.prices.worker[view->device];
    const int members = planner->plan.prices.members[view->device];
    const double own_us = incr_load_backlog(&planner->devices[view->device].load, planner->machine,
                                            view->device, members, view->now_us)
                              .left_us;
    const double others =
        planner->machine->workers[view->worker].pace > 1 ? 1 : fmax(1 - price * members, 1e-3);
    return fmax(view->horizon.end_us - due_us,
                (view->horizon.work_us - price * own_us - due_us) / others);
}

/* What moving the task's data costs. An accelerator's link is its own, and so is free to it. */
static double moving_cost_us(const struct incr_view *view, const struct incr_offer *offer)
{
    return offer->home_us + (view->planner->machine->nodes[view->node].remote ? 0 : offer->toll_us);
}

/* What the run loses if the asking worker gets the task. Its own time is free, since it would idle.
 * But slack is uncertain, so a delay, by a helper or by a move between accelerators, may hold up
 * the tasks that wait for this one: the more likely, the more the rival has lately been waiting for
 * tasks. */
static double own_cost_us(const struct incr_view *view, const struct incr_offer *offer,
                          double end_us)
{
    const double due_us = incr_due_us(view, offer->task);
    const double late_us = end_us + offer->return_us - window_us(view, due_us);
    const double chance = due_us ? DELAY_CHANCE + idle_share(view, offer->rival) / 2 : 0;
    const bool helper = incr_is_helper(offer->task->group, offer->device);
    const bool moves =
        view->accelerator && view->planner->machine->devices[offer->rival].accelerator;
    const double risk_us = helper || moves ? chance * fmax(0, end_us - offer->rival_us) : 0;
    return fmax(late_us, risk_us + helper * DECISION_US) + moving_cost_us(view, offer);
}

/* Cores that only help leave as many free as the tasks that need a core keep busy, unless the help
 * is briefer than those. Like a probe, that is a bet, and may waste as much of the machine. */
static bool is_reserved(const struct incr_view *view, const struct incr_offer *offer)
{
    const struct incr_planner *planner = view->planner;
    const int members = planner->plan.prices.members[view->device];
    if (view->accelerator || !planner->plan.with_edges ||
        !incr_is_helper(offer->task->group, view->device) ||
        offer->time_us * planner->plan.core_tasks < planner->plan.core_work_us)
        return false;
    const double worth =
        offer->task->group->fluid_us_per_work * incr_effort(offer->task) / offer->time_us;
    const double needed =
        fmin(ceil(planner->plan.core_work_us / view->horizon.end_us), PROBE_BUDGET / worth);
    return members - planner->devices[view->device].load.held <= fmin(needed, members - 1);
}

/* An accelerator runs one guess of a codelet at a time, since any of them may take far longer. The
 * next stays open to the other devices, even if they have no use for it now. */
static bool awaits_probe(const struct incr_view *view, const struct incr_offer *offer)
{
    const struct incr_task *task = offer->task,
                           *held = view->planner->devices[view->device].load.newest;
    const uint32_t able =
        task->group->eligibility.ability.devices & view->planner->plan.prices.devices;
    return !offer->fetch_us && !view->free && (able & ~INCR_BIT(view->device)) &&
           held->group->class->codelet == task->group->class->codelet &&
           forecast_of(held, view->device)->basis != INCR_BASIS_MEASURED &&
           forecast_of(task, view->device)->basis != INCR_BASIS_MEASURED;
}

/* A task is left to a rival in the belief that it is next there. Once too many have overtaken it,
 * and it has waited for as long as leaving it would gain, that belief is given up. */
static bool is_neglected(const struct incr_view *view, const struct incr_offer *offer,
                         double end_us)
{
    const struct incr_task *task = offer->task;
    return task->priority > view->planner->taken_priority && !incr_may_be_overtaken(view, task) &&
           end_us - offer->rival_us <= view->now_us - task->queued.since_us;
}

/* A fresh figure is taken to stay of use for as long as the old one has stood, but the part of that
 * within this graph only counts as far as the graph has to go. A stream has no such end. */
static double age_us(const struct incr_view *view, double since_us)
{
    const struct incr_stream *stream = &view->planner->plan.stream;
    if (stream->fed_us)
        return view->now_us - since_us;
    const double began_us = fmax(since_us, stream->began_us);
    return began_us - since_us + fmin(view->now_us - began_us, view->horizon.end_us);
}

/* A first figure serves for all of the group's work that is ahead. A device changes speed for all
 * codelets alike, so there is little to gain from a retry while its other tasks show no change. */
static bool probe_pays(const struct incr_view *view, const struct incr_offer *offer, double cost_us)
{
    const struct incr_planner *planner = view->planner;
    const struct incr_group *group = offer->task->group;
    const struct incr_forecast *forecast = forecast_of(offer->task, offer->device);
    const struct incr_cell *cell =
        incr_cell_of(group->class, offer->device, forecast->implementation);
    const struct incr_usage *usage = &group->class->codelet->usage[offer->device];
    const bool measured = forecast->basis == INCR_BASIS_MEASURED;
    if (planner->workers[view->worker].held ||
        (measured && (cell->running || offer->fetch_us > offer->time_us)))
        return false;
    const double hope = incr_forecast_hope(planner->knowledge, group->class, offer->device);
    const double ahead_us =
        measured ? 0 : fmin(view->horizon.end_us, group->unplaced_work * group->fluid_us_per_work);
    const double since_us =
        fmax(measured ? usage->sampled_us : cell->sampled_us, group->first_ready_us);
    const struct incr_device *device = &planner->machine->devices[offer->device];
    const double unwatched =
        !measured || device->changed_us > since_us
            ? 1
            : (view->now_us - fmax(since_us, device->sampled_us)) / (view->now_us - since_us + 1);
    return incr_probe_pays(&(struct incr_probe){
        .cost_us = cost_us,
        .gain = unwatched * fmin(1, planner->plan.prices.members[offer->device] *
                                        group->fluid_us_per_work / hope),
        .useful_us = age_us(view, since_us) + ahead_us,
        .failures = usage->failed_retries});
}

static bool refuse(const struct incr_view *view, struct incr_offer *offer,
                   enum incr_refusal refusal)
{
    offer->refusal = refusal;
    incr_refusal_note(view->planner->knowledge, offer->task->group->class, view->device, refusal,
                      view->now_us);
    return false;
}

/* Puts the best rival in the offer, and returns its cost; infinite if there is none. */
static double find_rival(const struct incr_view *view, struct incr_offer *offer)
{
    double least_us = INFINITY;
    INCR_EACH_BIT (d, rivals_of(view, offer)) {
        const struct incr_offer rival = incr_offer_of(view->planner, offer->task, d);
        const double end_us = fmax(view->wait_us[d], rival.fetch_us) + rival.time_us;
        const double cost_us = rival_cost_us(view, &rival, end_us);
        if (cost_us < least_us) {
            least_us = cost_us;
            offer->rival = d;
            offer->rival_us = end_us;
        }
    }
    return least_us;
}

bool incr_judge(const struct incr_view *view, struct incr_offer *offer)
{
    const double start_us = fmax(view->wait_us[view->device], offer->fetch_us);
    offer->slack_us =
        view->horizon.end_us - incr_due_us(view, offer->task) - start_us - offer->time_us;
    offer->reason = INCR_REASON_ONLY;
    if (awaits_probe(view, offer))
        return false;
    const double rival_us = find_rival(view, offer);
    if (offer->rival < 0)
        return true;
    const double end_us = start_us + worst_us(view, offer);
    const bool soonest = end_us <= offer->rival_us;
    if (is_neglected(view, offer, end_us)) {
        offer->reason = INCR_REASON_SOONEST;
        return true;
    }
    if (!soonest && is_reserved(view, offer))
        return refuse(view, offer, INCR_REFUSAL_RESERVED);

    const bool measured = forecast_of(offer->task, view->device)->basis == INCR_BASIS_MEASURED;
    const double loss_us = own_cost_us(view, offer, end_us) - rival_us;
    const bool in_vain = moving_cost_us(view, offer) > rival_us; /* however fast it proved */
    if (loss_us <= 0 || (!in_vain && probe_pays(view, offer, loss_us))) {
        offer->reason = !measured     ? INCR_REASON_PROBE
                        : loss_us > 0 ? INCR_REASON_RETRY
                        : soonest     ? INCR_REASON_SOONEST
                                      : INCR_REASON_SPARES;
        return true;
    }
    if (in_vain || offer->fetch_us > offer->time_us)
        return refuse(view, offer, INCR_REFUSAL_TRANSFERS);
    return refuse(view, offer, measured ? INCR_REFUSAL_SLOW : INCR_REFUSAL_UNTRIED);
}

int incr_judge_implementation(const struct incr_view *view, const struct incr_offer *offer)
{
    const struct incr_class *class = offer->task->group->class;
    const uint32_t usable = offer->task->group->eligibility.ability.implementations[offer->device];
    int fastest = usable ? __builtin_ctz(usable) : 0;
    if (!(usable & (usable - 1)))
        return fastest;
    INCR_EACH_BIT (i, usable) {
        const struct incr_cell *cell = incr_cell_of(class, offer->device, i);
        const struct incr_cell *best = incr_cell_of(class, offer->device, fastest);
        if (!cell->tasks && !cell->running)
            return i;
        if (cell->tasks && (!best->tasks || cell->rate.mean < best->rate.mean))
            fastest = i;
    }
    INCR_EACH_BIT (i, usable & ~INCR_BIT(fastest)) {
        const struct incr_cell *cell = incr_cell_of(class, offer->device, i);
        const bool once = cell->tasks == 1; /* that sample may have been a warm-up */
        const struct incr_probe trial = {.cost_us = cell->rate.mean * incr_effort(offer->task),
                                         .gain = once,
                                         .useful_us = view->now_us - cell->sampled_us +
                                                      (once ? view->horizon.end_us : 0)};
        if (!cell->running && incr_probe_pays(&trial))
            return i;
    }
    return fastest;
}
