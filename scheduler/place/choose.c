#include "scheduler/place/choose.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/feed.h"
#include "scheduler/place/idle.h"
#include "scheduler/place/judge.h"
#include "scheduler/place/score.h"

#include <math.h>

/* How many tasks of one queue are looked at. */
enum {
    LEAST_URGENT = 2, /* by a helper, from the back */
    ARRIVALS = 32     /* by an accelerator, for one whose data has arrived */
};

/* Returns why the worker declines the task, if that was asked. An accelerator runs what it has
 * strictly by due time, since nothing else is left to weigh. */
static enum incr_refusal consider(const struct incr_view *view, struct incr_task *task,
                                  double cached_bytes, struct incr_offer *best)
{
    if (incr_feed_ties(view, task))
        return INCR_REFUSAL_TRANSFERS;
    struct incr_offer offer = incr_offer_of(view->planner, task, view->device);
    const double saved_us =
        cached_bytes ? fmin(cached_bytes / CACHED_BYTES_PER_US, offer.time_us / 2) : 0;
    const double busy_us = offer.time_us + offer.fetch_us - saved_us;
    const double due_us =
        view->accelerator ? fmax(task->due_us, view->horizon.unseen_us) : incr_due_us(view, task);
    offer.score = incr_score(view, &offer, busy_us,
                             incr_slack_us(view, task, due_us) + (task->due_us ? busy_us : 1));
    incr_consider(view, &offer, best);
    return offer.refusal;
}

/* A helper looks from the least urgent end, as far as tasks have the time for it. */
static void consider_ends(const struct incr_view *view, const struct incr_queue *queue,
                          struct incr_offer *best)
{
    struct incr_task *task = queue->ends[INCR_FRONT];
    if (!task)
        return;
    const bool from_front =
        queue->count == 1 || !task->due_us || !incr_is_helper(task->group, view->device);
    if (from_front && (!consider(view, task, 0, best) || queue->count == 1))
        return;
    task = queue->ends[INCR_BACK];
    for (int i = 0; task && i < LEAST_URGENT; i++, task = incr_queue_step(task, INCR_FRONT)) {
        const enum incr_refusal refusal = consider(view, task, 0, best);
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
    struct incr_task *near = ready->near[view->worker];
    if (near && incr_group_allows(near->group, view->device, view->worker))
        consider(view, near, incr_anchor_of(&planner->graph, near)->bytes, &best);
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
            incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task,
                              task->due_us);
        task = next;
    }
    return NULL;
}

/* For an accelerator: the best task whose data is there. Only an idle one waits for a transfer. */
static struct incr_offer choose_on_accelerator(const struct incr_view *view)
{
    const struct incr_planner *planner = view->planner;
    const int others[] = {INCR_HOST,
                          incr_ready_fullest(&planner->ready, planner->machine, view->node)};
    struct incr_offer best = {0};
    INCR_EACH_BIT (l, planner->ready.lanes_in_use) {
        const struct incr_lane *lane = &planner->ready.lanes[l];
        if (!incr_group_allows(lane->group, view->device, view->worker))
            continue;
        struct incr_task *task = first_present(view, &lane->queues[view->node][INCR_COMPLETE]);
        if (task)
            consider(view, task, 0, &best);
        for (int i = 0; i < 2 && others[i] >= 0; i++)
            if ((task = lane->queues[others[i]][INCR_COMPLETE].ends[INCR_FRONT]) &&
                presence_of(view, task) == PRESENT)
                consider(view, task, 0, &best);
    }
    const struct incr_prefetches *prefetches = &planner->devices[view->device].prefetches;
    for (int i = 0; !best.task && !planner->workers[view->worker].held && i < prefetches->count;
         i++)
        if (incr_group_allows(prefetches->tasks[i]->group, view->device, view->worker)) {
            best = incr_offer_of(planner, prefetches->tasks[i], view->device);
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
        const int holder = planner->machine->nodes[node].device;
        const bool unclaimed = (int)node == view->node || node == INCR_HOST ||
                               !planner->plan.prices.members[holder] ||
                               incr_idle_has_passed(planner, holder, view->device);
        INCR_EACH_BIT (l,
                       unclaimed && planner->ready.filed[node] ? planner->ready.lanes_in_use : 0) {
            const struct incr_lane *lane = &planner->ready.lanes[l];
            for (int inputs = 0; inputs < 2; inputs++)
                if (lane->queues[node][inputs].count &&
                    incr_group_allows(lane->group, view->device, view->worker))
                    consider(view, lane->queues[node][inputs].ends[INCR_FRONT], 0, best);
        }
    }
}

struct incr_offer incr_choose(const struct incr_view *view)
{
    const struct incr_planner *planner = view->planner;
    const bool remote = planner->machine->nodes[view->node].remote;
    struct incr_offer best = remote ? choose_on_accelerator(view) : choose_on_host(view);
    const bool all_idle = planner->graph.live == planner->graph.waiting + planner->ready.count;
    if (!best.task && (remote ? view->starved : all_idle))
        sweep(view, &best);
    return best;
}
