#include "scheduler/place/choose.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/disk.h"
#include "scheduler/place/events.h"
#include "scheduler/place/feed.h"
#include "scheduler/place/idle.h"
#include "scheduler/place/judge.h"
#include "scheduler/place/score.h"

#include <math.h>

/* A transfer that has taken this many times its length is not getting on beside the tasks. */
static const double STUCK_FETCHES = 8;

/* How many tasks of one queue are looked at. */
enum {
    LEAST_URGENT = 2, /* from the back */
    ARRIVALS = 32     /* by an accelerator, for one whose data has arrived */
};

/* A task that the worker would only help with goes after any of its own of that priority. */
static struct incr_rank rank_of(const struct incr_task *task, int device)
{
    return (struct incr_rank){task->priority,
                              incr_is_helper(task->group, device) ? INFINITY : incr_turn_of(task)};
}

/* Returns why the worker declines the task, if that was asked. */
static enum incr_refusal consider(const struct incr_view *view, struct incr_task *task,
                                  struct incr_offer *best)
{
    if (!incr_rank_precedes(rank_of(task, view->device), view->bar))
        return INCR_REFUSAL_RESERVED;
    if (incr_feed_ties(view, task))
        return INCR_REFUSAL_TRANSFERS;
    struct incr_offer offer = incr_offer_of(view->planner, task, view->device);
    incr_score_run(view, &offer, offer.time_us + offer.fetch_us);
    incr_consider(view, &offer, best);
    return offer.refusal;
}

/* A worker that declines the first task looks from the other end, as far as tasks have the time. */
static void consider_ends(const struct incr_view *view, const struct incr_queue *queue,
                          struct incr_offer *best)
{
    struct incr_task *task = queue->ends[INCR_FRONT];
    if (!task || !consider(view, task, best) || queue->count == 1)
        return;
    task = queue->ends[INCR_BACK];
    for (int i = 0; task && i < LEAST_URGENT; i++, task = incr_queue_step(task, INCR_FRONT)) {
        const enum incr_refusal refusal = consider(view, task, best);
        if (refusal && refusal != INCR_REFUSAL_TRANSFERS)
            return;
    }
}

/* For a worker in main memory, which fetches a task's data when it takes the task. */
static struct incr_offer choose_on_host(const struct incr_view *view)
{
    const struct incr_planner *planner = view->planner;
    const struct incr_ready *ready = &planner->ready;
    const int fullest = incr_ready_fullest(ready, planner->machine, INCR_HOST);
    struct incr_offer best = {0};
    INCR_EACH_BIT (l, ready->lanes_in_use) {
        const struct incr_lane *lane = &ready->lanes[l];
        if (!incr_group_allows(lane->group, view->device, view->worker))
            continue;
        for (int inputs = 0; inputs < 2; inputs++) {
            consider_ends(view, &lane->queues[INCR_HOST][inputs], &best);
            if (fullest >= 0)
                consider_ends(view, &lane->queues[fullest][inputs], &best);
        }
    }
    return best;
}

enum presence {
    PRESENT,
    ARRIVING,
    MISSING
};

static enum presence presence_of(const struct incr_view *view, const struct incr_task *task)
{
    enum presence presence = PRESENT;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(&view->planner->graph, task->uses[i]);
        if (incr_is_missing(datum, task->uses[i], view->node))
            return MISSING;
        presence = datum->arriving & INCR_BIT(view->node) ? ARRIVING : presence;
    }
    return presence;
}

/* The most urgent task of the accelerator's own whose data has arrived. One that has lost an input
 * to an eviction is filed anew. */
static struct incr_task *first_present(const struct incr_view *view, const struct incr_queue *queue)
{
    struct incr_planner *planner = view->planner;
    struct incr_task *task = queue->ends[INCR_FRONT];
    for (int i = 0; task && i < ARRIVALS; i++) {
        const enum presence presence = presence_of(view, task);
        if (presence == PRESENT)
            return task;
        struct incr_task *next = incr_queue_step(task, INCR_BACK);
        if (presence == MISSING)
            incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task, task->turn);
        task = next;
    }
    return NULL;
}

/* For an accelerator: the best task whose data is there. It waits for a transfer only if it is
 * idle, or if a task of higher priority would otherwise be overtaken without end. */
static struct incr_offer choose_on_accelerator(const struct incr_view *view)
{
    struct incr_planner *planner = view->planner;
    const int others[] = {INCR_HOST,
                          incr_ready_fullest(&planner->ready, planner->machine, view->node)};
    struct incr_offer best = {0};
    INCR_EACH_BIT (l, planner->ready.lanes_in_use) {
        const struct incr_lane *lane = &planner->ready.lanes[l];
        if (!incr_group_allows(lane->group, view->device, view->worker))
            continue;
        struct incr_task *task = first_present(view, &lane->queues[view->node][INCR_COMPLETE]);
        if (task)
            consider(view, task, &best);
        for (int i = 0; i < 2 && others[i] >= 0; i++)
            if ((task = lane->queues[others[i]][INCR_COMPLETE].ends[INCR_FRONT]) &&
                presence_of(view, task) == PRESENT)
                consider(view, task, &best);
    }
    struct incr_prefetches *prefetches = &planner->devices[view->device].prefetches;
    struct incr_task *coming = NULL;
    for (int i = 0; i < prefetches->count; i++) {
        struct incr_task *task = prefetches->tasks[i];
        if (incr_group_allows(task->group, view->device, view->worker) &&
            !incr_feed_ties(view, task) && (!coming || task->priority > coming->priority))
            coming = task;
    }
    const bool passed = coming && best.task && coming->priority > best.task->priority;
    prefetches->passes = passed ? prefetches->passes + 1 : 0;
    const bool stuck = passed && prefetches->passes >= OVERTAKINGS &&
                       view->now_us - prefetches->since_us >= STUCK_FETCHES * coming->fetch_us;
    if (coming && (best.task ? stuck : view->free)) {
        best = incr_offer_of(planner, coming, view->device);
        incr_judge(view, &best); /* for the record: no one else may take it now */
    }
    return best;
}

/* The choices above look at a few queues only. So that no task can hide from all, an idle worker
 * that found nothing looks at the front of each queue whose own device is not going to. */
static void sweep(const struct incr_view *view, struct incr_offer *best)
{
    const struct incr_planner *planner = view->planner;
    INCR_EACH_BIT (node, planner->machine->remote_nodes | INCR_BIT(INCR_HOST)) {
        const bool unclaimed = (int)node == view->node || node == INCR_HOST ||
                               !planner->devices[planner->machine->nodes[node].device].load.held;
        INCR_EACH_BIT (l,
                       unclaimed && planner->ready.filed[node] ? planner->ready.lanes_in_use : 0) {
            const struct incr_lane *lane = &planner->ready.lanes[l];
            for (int inputs = 0; inputs < 2; inputs++)
                if (lane->queues[node][inputs].count &&
                    incr_group_allows(lane->group, view->device, view->worker))
                    consider(view, lane->queues[node][inputs].ends[INCR_FRONT], best);
        }
    }
}

/* An accelerator first sees to its link. Its choice is void if StarPU has evicted an input since
 * the task was filed. If it is idle and finds nothing, what it has in stock is of no use to it. */
static struct incr_offer decide_on_accelerator(struct incr_view *view)
{
    struct incr_planner *planner = view->planner;
    for (int attempts = 4;; attempts--) {
        incr_feed(view);
        struct incr_offer offer = choose_on_accelerator(view);
        if (!offer.task && view->starved)
            sweep(view, &offer);
        struct incr_task *task = offer.task;
        if (!task && !view->starved && view->free)
            view->starved = true;
        else if (task && task->fetched_to != view->node && attempts > 0 &&
                 incr_events_locate(planner, task))
            incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task, task->turn);
        else
            return offer;
    }
}

/* A core's first task that is overdue raises its guess at once, and so warns the other cores. */
static void watch_probes(struct incr_planner *planner, double now_us)
{
    INCR_EACH_BIT (d, planner->plan.prices.devices & ~planner->machine->accelerators) {
        const struct incr_task *task = planner->devices[d].load.oldest;
        if (!task || task->end_us)
            continue;
        const double start_us = task->start_us;
        if (start_us)
            incr_forecast_raise(task->group->class, d, (now_us - start_us) / incr_effort(task));
    }
}

struct incr_task *incr_choose(struct incr_planner *planner, int worker, struct incr_rank bar,
                              double now_us)
{
    const bool fussy = bar.priority != INCR_NO_RANK.priority;
    planner->devices[incr_device_of(planner, worker)].seen_us = now_us;
    struct incr_offer offer = {0};
    struct incr_view view;
    if (planner->workers[worker].member && planner->ready.count) {
        watch_probes(planner, now_us);
        incr_disk_watch(planner, worker);
        incr_view_open(&view, planner, worker, now_us);
        view.bar = bar;
        const bool remote = planner->machine->nodes[view.node].remote;
        offer = remote ? decide_on_accelerator(&view) : choose_on_host(&view);
        if (!offer.task && !remote && !planner->placed)
            sweep(&view, &offer);
    }
    if (!offer.task) {
        incr_idle_decline(planner, worker, fussy, offer.time_us, now_us);
        return NULL;
    }
    incr_ready_remove(&planner->ready, offer.task);
    offer.task->worker = worker;
    offer.task->implementation = incr_judge_implementation(&view, &offer);
    incr_events_place(planner, &offer, now_us);
    incr_idle_serve(planner, worker);
    return offer.task;
}

struct incr_rank incr_choose_front(const struct incr_planner *planner)
{
    struct incr_rank front = INCR_NO_RANK;
    INCR_EACH_BIT (l, planner->ready.lanes_in_use) {
        const struct incr_lane *lane = &planner->ready.lanes[l];
        const int device = lane->group->fastest[0];
        INCR_EACH_BIT (node, device < 0 ? 0 : planner->machine->remote_nodes | INCR_BIT(INCR_HOST))
            for (int inputs = 0; inputs < 2; inputs++) {
                const struct incr_task *task = lane->queues[node][inputs].ends[INCR_FRONT];
                if (task && incr_rank_precedes(rank_of(task, device), front))
                    front = rank_of(task, device);
            }
    }
    return front;
}
