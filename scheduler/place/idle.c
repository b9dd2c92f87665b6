#include "scheduler/place/idle.h"

#include "scheduler/cores/constants.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/offer.h"

#include <math.h>

/* Bounds on a rest. A shorter one is not worth its trip to the lock; and a guess may be wrong by
 * any factor, while others wait for the one who rests. */
static const double SHORTEST_REST_US = 20, LONGEST_REST_US = 2e4;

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

bool incr_idle_has_news(const struct incr_planner *planner, int worker, double now_us)
{
    return now_us >= load_time(&planner->devices[incr_device_of(planner, worker)].wake_us) &&
           (now_us >= load_time(&planner->workers[worker].wake_us) ||
            (!planner->workers[worker].fussy && !has_declined(planner, worker)));
}

void incr_idle_stir(struct incr_planner *planner, uint32_t urgent, double now_us)
{
    planner->changed_us = now_us;
    if (!planner->ready.count)
        return;
    atomic_store_explicit(&planner->generation, planner->generation + 1, memory_order_relaxed);
    INCR_EACH_BIT (d, planner->plan.prices.devices) {
        struct incr_device_state *device = &planner->devices[d];
        if (urgent & INCR_BIT(d) || device->rest_us <= now_us)
            device->rest_us = 0;
        if (device->rest_us < load_time(&device->wake_us))
            store_time(&device->wake_us, device->rest_us);
    }
}

uint32_t incr_idle_suited(const struct incr_task *task)
{
    uint32_t suited = 0;
    INCR_EACH_BIT (d, task->group->eligibility.ability.devices)
        suited |= incr_is_helper(task->group, d) ? 0 : INCR_BIT(d);
    return suited;
}

void incr_idle_serve(struct incr_planner *planner, int worker)
{
    atomic_store_explicit(&planner->workers[worker].declined, 0, memory_order_relaxed);
    planner->workers[worker].fussy = false;
    if (!planner->ready.count)
        store_time(&planner->devices[incr_device_of(planner, worker)].wake_us, INFINITY);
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

/* A worker that sleeps is woken by the next event. There may be none if nothing is under way, or
 * none for long if an accelerator is on its first task. */
static bool needs_alarm(const struct incr_planner *planner, int device)
{
    bool quiet = !planner->placed;
    INCR_EACH_BIT (d, planner->machine->accelerators) {
        const struct incr_task *task = planner->devices[d].load.oldest;
        if (task && task->group->class->forecasts[d].basis != INCR_BASIS_MEASURED &&
            !planner->machine->devices[device].accelerator)
            return true;
        quiet &= !planner->devices[d].prefetches.count;
    }
    return quiet;
}

/* With no event to prompt it, a worker looks again ever more rarely. */
void incr_idle_decline(struct incr_planner *planner, int worker, bool fussy, double time_us,
                       double now_us)
{
    const int d = incr_device_of(planner, worker);
    struct incr_device_state *device = &planner->devices[d];
    struct incr_worker_state *state = &planner->workers[worker];
    if (!planner->ready.count) {
        store_time(&device->wake_us, INFINITY);
        return;
    }
    const bool polls = !planner->runtime.wake;
    double again_us = now_us + SHORTEST_REST_US + fabs(now_us - planner->changed_us) / 4;
    if (device->prefetches.count) /* no event tells of an arrival */
        again_us = polls ? now_us + SHORTEST_REST_US / 2 : 0;
    const double rest_us =
        now_us + fmin(fmax(REST_SHARE * time_us, SHORTEST_REST_US), LONGEST_REST_US);
    const bool for_all = !fussy && speaks_for_all(planner, worker);
    if (for_all) {
        device->declined = planner->generation;
        device->rest_us = polls && !device->prefetches.count ? rest_us : 0;
        store_time(&device->wake_us, fmax(device->rest_us, again_us));
    }
    state->fussy = fussy && polls;
    store_time(&state->wake_us, for_all ? 0 : fussy ? now_us + BRIEF_US : again_us);
    atomic_store_explicit(&state->declined, for_all || fussy ? 0 : planner->generation,
                          memory_order_relaxed);
    if (!polls && !fussy && state->member && needs_alarm(planner, d))
        state->alarm_us = again_us;
}

static bool has_answered(const struct incr_planner *planner, int worker)
{
    return has_declined(planner, worker) ||
           (planner->devices[incr_device_of(planner, worker)].declined == planner->generation &&
            speaks_for_all(planner, worker));
}

/* One core of each device is enough, and a slow one comes last: when it has taken a task, the next
 * is woken. */
int incr_idle_sleepers(const struct incr_planner *planner, int *workers)
{
    const bool partial = has_partial_lane(&planner->ready);
    uint32_t woken = 0;
    int count = 0;
    atomic_thread_fence(memory_order_seq_cst);
    for (int slow = 0; planner->ready.count && slow < 2; slow++)
        for (int w = 0; w < planner->machine->worker_count; w++) {
            const struct incr_worker *self = &planner->machine->workers[w];
            const struct incr_worker_state *state = &planner->workers[w];
            const bool accelerator = planner->machine->devices[self->device].accelerator;
            if ((self->pace > 1) != slow || woken & INCR_BIT(self->device) || !state->member ||
                (accelerator ? state->held > 1 : !state->idle) || has_answered(planner, w))
                continue;
            woken |= partial || accelerator ? 0 : INCR_BIT(self->device);
            workers[count++] = w;
        }
    return count;
}
