/* Answers a worker that asks for work. A core chooses for itself when it is free. An accelerator
 * has a short plan, which any worker fills, so that its data travels while it computes. */
#include "scheduler/place/choose.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/group.h"
#include "scheduler/place/probe.h"
#include "scheduler/place/rank.h"
#include "scheduler/place/seat.h"

#include <math.h>

static bool has_declined(const struct incr_planner *planner, int worker)
{
    return atomic_load_explicit(&planner->seats[worker].declined, memory_order_relaxed) ==
           atomic_load_explicit(&planner->generation, memory_order_relaxed);
}

bool incr_planner_has_news(const struct incr_planner *planner, int worker, double (*clock_us)(void))
{
    if (atomic_load_explicit(&planner->seats[worker].planned, memory_order_relaxed))
        return true;
    if (!atomic_load_explicit(&planner->any_ready, memory_order_relaxed))
        return false;
    const struct incr_seat *seat = &planner->seats[worker];
    if (has_declined(planner, worker))
        return clock_us() >= atomic_load_explicit(&planner->review_us, memory_order_relaxed);
    const double rest_us = atomic_load_explicit(&seat->rest_us, memory_order_relaxed);
    return !rest_us || seat->rest_novelty != planner->novelty || clock_us() >= rest_us;
}

static int device_of(const struct incr_planner *planner, int worker)
{
    return planner->machine->workers[worker].device;
}

static bool is_accelerator(const struct incr_planner *planner, int worker)
{
    return planner->machine->devices[device_of(planner, worker)].accelerator;
}

/* What one ordinary core declines, the others of its device would too, so they need not ask. Nor
 * need they hold the lock after every event: they may rest for a while. */
static void decline(struct incr_planner *planner, int worker, double rest_us, double now_us)
{
    const struct incr_machine *machine = planner->machine;
    const int device = device_of(planner, worker);
    const bool for_all = !is_accelerator(planner, worker) && !planner->partial_ready &&
                         machine->workers[worker].pace == 1;
    const bool rests = for_all && rest_us && planner->runtime.idle_workers_poll;
    for (int w = for_all ? 0 : worker; w < (for_all ? machine->worker_count : worker + 1); w++)
        if (device_of(planner, w) == device) {
            struct incr_seat *seat = &planner->seats[w];
            atomic_store_explicit(&seat->declined, planner->generation, memory_order_relaxed);
            atomic_store_explicit(&seat->rest_novelty, planner->novelty, memory_order_relaxed);
            atomic_store_explicit(&seat->rest_us, rests ? now_us + rest_us : 0,
                                  memory_order_relaxed);
        }
    if (for_all || is_accelerator(planner, worker))
        planner->sites[device].declined = planner->generation;
    /* With no event to prompt it, look again ever more rarely. */
    planner->review_us = now_us + BRIEF_US + fabs(now_us - planner->changed_us) / 4;
}

static bool is_hungry(const struct incr_planner *planner, int worker)
{
    const struct incr_seat *seat = &planner->seats[worker];
    return seat->member && !seat->absent && !has_declined(planner, worker) &&
           seat->held < (is_accelerator(planner, worker) ? PLAN_DEPTH : 1);
}

static void place(struct incr_planner *planner, const struct incr_offer *offer, double now_us)
{
    incr_seat_place(planner, offer,
                    incr_probe_implementation(offer->task->group, offer->device, now_us), now_us);
    if (is_accelerator(planner, offer->worker) && offer->task->use_count)
        planner->runtime.prefetch(offer->task->user, offer->worker, offer->task->after_us);
}

static void place_first(struct incr_planner *planner, struct incr_task *task, int worker,
                        double now_us)
{
    const int device = device_of(planner, worker);
    const struct incr_offer offer = {.task = task,
                                     .worker = worker,
                                     .device = device,
                                     .move = incr_move_cost(planner, task, device)};
    place(planner, &offer, now_us);
}

/* Cores that share brief tasks spend longer on each other's locks and caches than on the tasks, so
 * an idle one stays out while those at work keep up. */
static bool would_crowd(const struct incr_planner *planner, struct incr_task *task, int worker,
                        double now_us)
{
    const struct incr_site *site = &planner->sites[device_of(planner, worker)];
    incr_group_refresh(planner, task->group);
    if (!task->group->brief || !planner->runtime.idle_workers_poll || planner->partial_ready ||
        is_accelerator(planner, worker) || now_us - planner->seats[worker].ended_us < LAUNCH_US)
        return false;
    const double backlog_us = planner->ready * task->group->best_us_per_work * task->work;
    return backlog_us < site->busy * BRIEF_US && now_us - site->served_us < BRIEF_US;
}

/* Places one task on the worker, or notes that it declines. */
static void serve(struct incr_planner *planner, int worker, double now_us)
{
    if (!incr_choice_matters(planner, worker, now_us)) {
        struct incr_task *task = incr_choose_first(planner, worker, now_us);
        if (task && !would_crowd(planner, task, worker, now_us))
            place_first(planner, task, worker, now_us);
        else
            decline(planner, worker, task ? BRIEF_US : 0, now_us);
        return;
    }
    const struct incr_survey survey = incr_survey(planner, now_us);
    const struct incr_offer offer = incr_choose(planner, &survey, worker);
    if (offer.task)
        place(planner, &offer, now_us);
    else
        decline(planner, worker, REST_SHARE * offer.time_us, now_us);
}

/* Accelerators choose before cores, the one that holds the least first. */
static void fill_plans(struct incr_planner *planner, double now_us)
{
    while (planner->ready) {
        int next = -1;
        for (int w = 0; w < planner->machine->worker_count; w++)
            if (is_accelerator(planner, w) && is_hungry(planner, w) &&
                (next < 0 || planner->seats[w].held < planner->seats[next].held ||
                 (planner->seats[w].held == planner->seats[next].held &&
                  planner->seats[w].backlog_us < planner->seats[next].backlog_us)))
                next = w;
        if (next < 0)
            return;
        serve(planner, next, now_us);
    }
}

/* Time has passed with tasks waiting: take back plans that nobody came for, and ask all again. */
static void review(struct incr_planner *planner, double now_us)
{
    for (int w = 0; w < planner->machine->worker_count; w++) {
        struct incr_seat *seat = &planner->seats[w];
        if (seat->unhanded && seat->unhanded == seat->first &&
            now_us - fmax(seat->first->placed.at_us, seat->ended_us) > PATIENCE_US) {
            incr_seat_recall(planner, w);
            seat->absent = true;
        }
    }
    planner->generation++;
    planner->review_us = now_us + PATIENCE_US;
}

static bool is_brief(const struct incr_task *task, int device)
{
    const struct incr_forecast *forecast = &task->group->class->forecasts[device];
    return forecast->basis == INCR_BASIS_MEASURED &&
           forecast->us_per_work * incr_effort(task) < BRIEF_US;
}

/* Brief tasks go to a core several at a time, since it would otherwise spend its time queueing
 * for the lock. It takes no more than half its share of them, so that the others find some too. */
static void add_brief_tasks(struct incr_planner *planner, int worker, int room, double now_us)
{
    const struct incr_seat *seat = &planner->seats[worker];
    const int device = device_of(planner, worker);
    const struct incr_task *first = seat->unhanded;
    if (!first || !is_brief(first, device) || first->placed.fetch_us)
        return;
    const struct incr_site *site = &planner->sites[device];
    const uint32_t share =
        planner->ready / (2 * (first->group->brief ? site->busy : site->members));
    for (uint32_t count = 1; count < share && count < (uint32_t)room; count++) {
        struct incr_task *task = incr_choose_first(planner, worker, now_us);
        if (!task || !is_brief(task, device) || task->queue != first->queue)
            return;
        place_first(planner, task, worker, now_us);
    }
}

static void announce(struct incr_planner *planner)
{
    bool waiting = planner->ready;
    for (int w = 0; !waiting && planner->accelerators && w < planner->machine->worker_count; w++)
        waiting = planner->seats[w].unhanded; /* it may need to be recalled */
    if (planner->any_ready != waiting)
        planner->any_ready = waiting;
}

int incr_planner_take(struct incr_planner *planner, int worker, double now_us,
                      struct incr_assignment *assignments, int room)
{
    struct incr_seat *seat = &planner->seats[worker];
    if (!seat->member) {
        seat->declined = planner->generation;
        return 0;
    }
    seat->absent = false;
    planner->sites[device_of(planner, worker)].seen_us = now_us;
    if (has_declined(planner, worker) && now_us >= planner->review_us)
        review(planner, now_us);
    if (planner->ready) {
        incr_groups_prune(planner);
        incr_rank_if_due(planner, now_us);
    }
    if (planner->accelerators)
        fill_plans(planner, now_us);
    if (is_accelerator(planner, worker)) {
        room = 1;
        /* It has a free slot, so its pipeline is deeper than our plan. */
        if (!seat->unhanded && !has_declined(planner, worker))
            seat->declined = planner->generation;
    } else if (!has_declined(planner, worker)) {
        serve(planner, worker, now_us);
        add_brief_tasks(planner, worker, room, now_us);
    }

    int count = 0;
    for (struct incr_task *task; count < room && (task = incr_seat_hand_over(seat)); count++)
        assignments[count] =
            (struct incr_assignment){task, task->user, task->placed.implementation};
    announce(planner);
    return count;
}

int incr_planner_sleepers(const struct incr_planner *planner, int *workers)
{
    /* One worker of each device is enough: when it has taken a task, the next is woken. */
    uint32_t woken = 0;
    int count = 0;
    for (int w = 0; w < planner->machine->worker_count; w++) {
        const uint32_t device = INCR_BIT(device_of(planner, w));
        /* An absent worker gets no plan until it has polled, so it too must be woken. */
        const bool may_take = is_hungry(planner, w) || planner->seats[w].absent;
        const bool wanted =
            planner->ready && may_take && (planner->partial_ready || !(woken & device));
        if (wanted || planner->seats[w].unhanded) {
            woken |= device;
            workers[count++] = w;
        }
    }
    return count;
}
