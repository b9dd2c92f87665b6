#include "scheduler/place/idle.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/offer.h"

#include <math.h>

/* A bound for safety: a guess may be wrong by any factor, and others may wait for one who rests. */
static const double LONGEST_REST_US = 2e4;

static double load_time(const _Atomic double *time_us)
{
    return atomic_load_explicit(time_us, memory_order_relaxed);
}

static void store_time(_Atomic double *time_us, double value_us)
{
    if (load_time(time_us) != value_us) /* a write takes the line from every core that polls it */
        atomic_store_explicit(time_us, value_us, memory_order_relaxed);
}

static bool has_declined(const struct incr_planner *planner, int worker)
{
    const uint32_t declined =
        atomic_load_explicit(&planner->workers[worker].declined, memory_order_relaxed);
    return declined && declined == atomic_load_explicit(&planner->generation, memory_order_relaxed);
}

bool incr_planner_has_news(const struct incr_planner *planner, int worker, double (*clock_us)(void))
{
    double wake_us = load_time(&planner->devices[planner->machine->workers[worker].device].wake_us);
    if (wake_us < INFINITY && has_declined(planner, worker) &&
        !planner->devices[planner->machine->workers[worker].device].recalled)
        wake_us = fmax(wake_us, load_time(&planner->workers[worker].wake_us));
    return !wake_us || (wake_us < INFINITY && clock_us() >= wake_us);
}

void incr_idle_stir(struct incr_planner *planner, uint32_t urgent, double now_us)
{
    planner->changed_us = now_us;
    atomic_store_explicit(&planner->generation, planner->generation + 1, memory_order_relaxed);
    INCR_EACH_BIT (d, planner->ready.count ? planner->plan.prices.devices : 0) {
        struct incr_device_state *device = &planner->devices[d];
        if (urgent & INCR_BIT(d) || device->rest_us <= now_us)
            device->rest_us = 0;
        if (device->rest_us < load_time(&device->wake_us))
            store_time(&device->wake_us, device->rest_us);
    }
}

static bool is_brief(const struct incr_group *group, int device)
{
    const struct incr_forecast *forecast = &group->class->forecasts[device];
    return forecast->basis == INCR_BASIS_MEASURED &&
           forecast->us_per_work * group->class->work < BRIEF_US;
}

uint32_t incr_idle_suited(const struct incr_planner *planner, const struct incr_task *task)
{
    const struct incr_group *group = task->group;
    uint32_t suited = 0;
    INCR_EACH_BIT (d, group->eligibility.devices) {
        const bool joins = !is_brief(group, d) || !planner->devices[d].load.held ||
                           planner->machine->devices[d].accelerator;
        if (joins && !incr_is_helper(group, d))
            suited |= INCR_BIT(d);
    }
    return suited;
}

bool incr_idle_would_crowd(const struct incr_planner *planner, int worker, double now_us)
{
    const int device = planner->machine->workers[worker].device;
    const struct incr_device_state *state = &planner->devices[device];
    if (!planner->runtime.idle_workers_poll || planner->machine->devices[device].accelerator ||
        now_us - planner->workers[worker].ended_us < BRIEF_US ||
        now_us - state->served_us > BRIEF_US)
        return false;
    INCR_EACH_BIT (lane, planner->ready.lanes_in_use)
        if (!is_brief(planner->ready.lanes[lane].group, device))
            return false;
    return planner->plan.work_us * planner->plan.prices.members[device] <
           state->load.held * BRIEF_US;
}

void incr_idle_ask(struct incr_planner *planner, int worker, double now_us)
{
    struct incr_device_state *device = &planner->devices[planner->machine->workers[worker].device];
    device->seen_us = now_us;
    device->recalled = false;
    if (device->declined != planner->generation)
        device->awaits = 0;
}

void incr_idle_await(struct incr_planner *planner, int device, int rival)
{
    const struct incr_device_state *other = &planner->devices[rival];
    if (rival != device && incr_idle_has_worker(planner, rival))
        planner->devices[device].awaits |=
            INCR_BIT(rival) | (other->declined == planner->generation ? other->awaits : 0);
}

/* One that waits for a third device, or for a transfer, may yet take the task. */
bool incr_idle_has_passed(const struct incr_planner *planner, int rival, int device)
{
    const struct incr_device_state *other = &planner->devices[rival];
    return other->declined == planner->generation && incr_idle_has_worker(planner, rival) &&
           !other->prefetches.count && !other->recalled &&
           (!other->awaits || other->awaits & INCR_BIT(device));
}

/* Whom the devices wait for only grows within a generation, so the recalls come to an end. */
static void answer(struct incr_planner *planner, int device)
{
    struct incr_device_state *self = &planner->devices[device];
    if (self->declined == planner->generation && self->told == self->awaits)
        return;
    self->declined = planner->generation;
    self->told = self->awaits;
    INCR_EACH_BIT (d, planner->plan.prices.devices & ~INCR_BIT(device)) {
        struct incr_device_state *other = &planner->devices[d];
        if (other->declined == planner->generation && other->awaits & INCR_BIT(device)) {
            other->recalled = true;
            store_time(&other->wake_us, other->rest_us = 0);
        }
    }
}

void incr_idle_serve(struct incr_planner *planner, int worker)
{
    const int device = planner->machine->workers[worker].device;
    atomic_store_explicit(&planner->workers[worker].declined, 0, memory_order_relaxed);
    if (!planner->ready.count)
        store_time(&planner->devices[device].wake_us, INFINITY);
}

static bool has_partial_lane(const struct incr_ready *ready)
{
    INCR_EACH_BIT (lane, ready->lanes_in_use)
        if (ready->lanes[lane].group->eligibility.partial)
            return true;
    return false;
}

/* What one ordinary worker declines, the others of its device would too, so they need not ask. */
static bool speaks_for_all(const struct incr_planner *planner, int worker)
{
    const struct incr_worker *self = &planner->machine->workers[worker];
    return planner->workers[worker].member && self->pace == 1 &&
           !has_partial_lane(&planner->ready) &&
           !(planner->machine->devices[self->device].accelerator &&
             planner->plan.prices.members[self->device] > 1);
}

/* A worker that sleeps, and declines for itself alone, is not recalled. It leaves tasks only to
 * busy devices, since the end of a task wakes it. */
uint32_t incr_idle_may_answer(const struct incr_planner *planner, int worker, uint32_t devices)
{
    const uint32_t own = planner->machine->workers[worker].device;
    const bool unheard = !planner->runtime.idle_workers_poll && !speaks_for_all(planner, worker);
    INCR_EACH_BIT (d, devices) {
        const bool idle =
            d == own ? !planner->devices[d].load.held : incr_idle_has_worker(planner, d);
        if ((unheard && idle) || incr_idle_has_passed(planner, d, own))
            devices &= ~INCR_BIT(d);
    }
    return devices;
}

/* With no event to prompt it, a worker looks again ever more rarely. */
void incr_idle_decline(struct incr_planner *planner, int worker, double time_us, double now_us)
{
    const struct incr_worker *self = &planner->machine->workers[worker];
    struct incr_device_state *device = &planner->devices[self->device];
    struct incr_worker_state *state = &planner->workers[worker];
    if (!planner->ready.count) {
        store_time(&device->wake_us, INFINITY);
        return;
    }
    const bool polls = planner->runtime.idle_workers_poll;
    const bool accelerator = planner->machine->devices[self->device].accelerator;
    double again_us = now_us + BRIEF_US + fabs(now_us - planner->changed_us) / 4;
    if (device->prefetches.count) /* no event tells of an arrival */
        again_us = polls ? now_us + BRIEF_US / 2 : 0;
    const bool for_all = speaks_for_all(planner, worker);
    if (for_all || (accelerator && state->member && !state->held))
        answer(planner, self->device);
    if (for_all) {
        const double length_us = fmin(fmax(REST_SHARE * time_us, BRIEF_US), LONGEST_REST_US);
        device->rest_us = polls && !device->prefetches.count ? now_us + length_us : 0;
        store_time(&device->wake_us, fmax(device->rest_us, again_us));
    } else {
        store_time(&state->wake_us, again_us);
    }
    atomic_store_explicit(&state->declined, for_all ? 0 : planner->generation,
                          memory_order_relaxed);
}

static bool has_answered(const struct incr_planner *planner, int worker)
{
    const struct incr_device_state *device =
        &planner->devices[planner->machine->workers[worker].device];
    return !device->recalled &&
           (has_declined(planner, worker) ||
            (device->declined == planner->generation && speaks_for_all(planner, worker)));
}

/* One core of each device is enough, and a slow one comes last: when it has taken a task, the next
 * is woken. */
int incr_planner_sleepers(const struct incr_planner *planner, int *workers)
{
    const bool partial = has_partial_lane(&planner->ready);
    uint32_t woken = 0;
    int count = 0;
    for (int slow = 0; planner->ready.count && slow < 2; slow++)
        for (int w = 0; w < planner->machine->worker_count; w++) {
            const struct incr_worker *self = &planner->machine->workers[w];
            const bool accelerator = planner->machine->devices[self->device].accelerator;
            if ((self->pace > 1) != slow || woken & INCR_BIT(self->device) ||
                !planner->workers[w].member || planner->workers[w].held > accelerator ||
                has_answered(planner, w))
                continue;
            woken |= partial || accelerator ? 0 : INCR_BIT(self->device);
            workers[count++] = w;
        }
    return count;
}

/* Cores that wait for an accelerator's first figure have to notice if that takes long. */
double incr_planner_alarm_us(const struct incr_planner *planner, int worker)
{
    const int device = planner->machine->workers[worker].device;
    const uint32_t accelerators = planner->machine->accelerators;
    INCR_EACH_BIT (
        d, accelerators & INCR_BIT(device) || !speaks_for_all(planner, worker) ? 0 : accelerators) {
        const struct incr_task *task = planner->devices[d].load.oldest;
        if (task && task->group->class->forecasts[d].basis != INCR_BASIS_MEASURED)
            return load_time(&planner->devices[device].wake_us);
    }
    return INFINITY;
}
