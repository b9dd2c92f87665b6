#include "scheduler/place/feed.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/observe.h"
#include "scheduler/place/score.h"

#include <math.h>

/* The tasks that one choice of a fetch looks at: the most urgent of each queue. */
enum {
    CANDIDATES = 48,
    HELPER_CANDIDATES = 2, /* of a queue that it only helps with, and from the other end */
    QUEUES_PER_LANE = 5
};
/* The weight of one task in its codelet's running cost of moves. */
static const double MOVE_MEMORY = 8;

struct candidates {
    int count;
    struct candidate {
        struct incr_task *task;
        float fetch_us, time_us;
    } list[CANDIDATES];
};

/* The worker that starts a prefetch reads the task outside the lock, so it has to stay until then.
 */
static bool has_arrived(const struct incr_planner *planner, const struct incr_task *task)
{
    return task->fetcher < 0 && planner->runtime.has_arrived(task->user, task->fetched_to);
}

bool incr_feed_binds(const struct incr_planner *planner, const struct incr_task *task)
{
    if (!planner->runtime.prefetch_binds || task->fetched_to < 0)
        return false;
    const struct incr_node *node = &planner->machine->nodes[task->fetched_to];
    return node->remote && planner->plan.prices.members[node->device];
}

bool incr_feed_ties(const struct incr_view *view, const struct incr_task *task)
{
    if (task->fetched_to == view->node)
        return task->fetcher >= 0 && task->fetcher != view->worker;
    return task->fetched_to >= 0 &&
           (incr_feed_binds(view->planner, task) || !has_arrived(view->planner, task));
}

void incr_feed_book(struct incr_planner *planner, const struct incr_offer *offer)
{
    const struct incr_machine *machine = planner->machine;
    struct incr_task *task = offer->task;
    const int node = machine->devices[offer->device].node;
    for (int i = 0; offer->fetch_us && i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(&planner->graph, task->uses[i]);
        if (!incr_is_missing(datum, task->uses[i], node))
            continue;
        const int from = incr_source_of(machine, datum, node);
        incr_plan_note_transfer(&planner->plan, from, node,
                                incr_transfer_us(machine, from, node, datum->bytes));
    }
    if (task->fetched_to == node)
        return;
    task->fetch_us = offer->fetch_us;
    const struct incr_class *class = task->group->class;
    if (machine->nodes[node].remote && class->bytes) {
        const double bytes = class->bytes * incr_effort(task) / class->work;
        double *rate = &class->codelet->usage[offer->device].move_us_per_byte;
        *rate += (offer->share_us / bytes - *rate) / MOVE_MEMORY;
    }
}

static void prefetch(struct incr_planner *planner, const struct incr_offer *offer, int worker)
{
    const int node = planner->machine->devices[offer->device].node;
    incr_feed_book(planner, offer);
    offer->task->fetcher = worker;
    offer->task->fetched_to = node;
    planner->errands.fetches[planner->errands.fetch_count++] = offer->task;
    incr_graph_request(&planner->graph, offer->task, node);
}

void incr_feed_note_cores(struct incr_planner *planner, struct incr_task *task)
{
    const int node = (uint8_t)task->fetched_to;
    task->fetched_to = -1;
    if (task->group->fastest[0] >= 0) {
        const struct incr_offer offer = incr_offer_of(planner, task, task->group->fastest[0]);
        incr_feed_book(planner, &offer);
    }
    task->fetched_to = node;
    incr_graph_request(&planner->graph, task, node);
    incr_graph_arrive(&planner->graph, task, node);
}

static void drop(struct incr_planner *planner, int device, int index, double now_us)
{
    struct incr_prefetches *prefetches = &planner->devices[device].prefetches;
    const struct incr_task *task = prefetches->tasks[index];
    incr_graph_arrive(&planner->graph, task, task->fetched_to);
    incr_load_relieve(&planner->devices[device].load, now_us);
    prefetches->count--;
    for (int i = index; i < prefetches->count; i++)
        prefetches->tasks[i] = prefetches->tasks[i + 1];
    if (index == 0) {
        prefetches->since_us = now_us;
        prefetches->timed = false;
    }
}

double incr_feed_forget(struct incr_planner *planner, const struct incr_task *task, double now_us)
{
    double ahead_us = -1;
    INCR_EACH_BIT (d, task->fetched_to < 0 ? 0 : planner->machine->accelerators) {
        struct incr_prefetches *prefetches = &planner->devices[d].prefetches;
        for (int i = prefetches->count; i-- > 0;)
            if (prefetches->tasks[i] == task) {
                ahead_us = fmax(0, now_us - prefetches->since_us);
                drop(planner, d, i, now_us);
            }
    }
    return ahead_us;
}

/* An arrival is seen late, so it can show only that a link is faster than its figure. */
static void land(const struct incr_view *view, struct incr_prefetches *prefetches)
{
    struct incr_planner *planner = view->planner;
    for (int i = prefetches->count; i-- > 0;) {
        const struct incr_task *task = prefetches->tasks[i];
        if (!has_arrived(planner, task))
            continue;
        if (i == 0 && prefetches->timed)
            incr_observe_fetch(planner, view->node, task,
                               fmin(task->fetch_us, view->now_us - prefetches->since_us));
        drop(planner, view->device, i, view->now_us);
    }
}

static double missing_us(const struct incr_view *view, const struct incr_datum *datum)
{
    const struct incr_machine *machine = view->planner->machine;
    return incr_transfer_us(machine, incr_source_of(machine, datum, view->node), view->node,
                            datum->bytes);
}

static double fetch_us(const struct incr_view *view, const struct incr_task *task)
{
    double sum_us = 0;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(&view->planner->graph, task->uses[i]);
        sum_us += incr_is_missing(datum, task->uses[i], view->node) ? missing_us(view, datum) : 0;
    }
    return sum_us;
}

/* Data that an accelerator is working on comes in by blocks: once its memory is full, it takes no
 * more until it has run out of work on what it has. */
static void watch_memory(const struct incr_view *view, struct incr_prefetches *prefetches)
{
    const struct incr_planner *planner = view->planner;
    const double room_bytes = MEMORY_SHARE * planner->machine->nodes[view->node].capacity_bytes;
    const double owned_bytes = planner->graph.owned_bytes[view->node];
    if (room_bytes && owned_bytes >= room_bytes)
        prefetches->full = true;
    else if (view->starved)
        prefetches->full = false;
}

static bool outranks_stock(const struct incr_view *view, const struct incr_task *task)
{
    return task->priority > view->stock_priority && view->stock_priority > INT64_MIN;
}

static bool overflows(const struct incr_view *view, const struct incr_task *task)
{
    const struct incr_datum *anchor = incr_anchor_of(&view->planner->graph, task);
    return view->planner->devices[view->device].prefetches.full && !view->starved && anchor &&
           !(anchor->nodes & INCR_BIT(view->node)) &&
           (!outranks_stock(view, task) || incr_may_be_overtaken(view, task));
}

/* An accelerator fetches while its stock of runnable work is short, or of a lower priority, but
 * when its memory is full it first finishes what it has. It takes data from another only if it is
 * about to starve, and the more readily, the more rounds the move will serve. */
static bool is_timely(const struct incr_view *view, const struct incr_task *task, double fetch_us)
{
    const struct incr_ready *ready = &view->planner->ready;
    const double stock_us = view->starved ? 0 : ready->stock_us[view->node][INCR_COMPLETE];
    const int filed = incr_filed_node(task);
    if ((!outranks_stock(view, task) &&
         stock_us > fmin(STOCK_FETCHES * fetch_us, view->horizon.end_us)) ||
        overflows(view, task))
        return false;
    if (filed == INCR_HOST || filed == view->node)
        return true;
    const double backlog_us =
        incr_stock_us(ready, filed) + view->wait_us[view->planner->machine->nodes[filed].device];
    return stock_us <= fetch_us &&
           backlog_us >= view->wait_us[view->device] + stock_us +
                             STEAL_FETCHES * fetch_us /
                                 (1 + incr_anchor_of(&view->planner->graph, task)->rounds);
}

/* Each missing input of a candidate gets a part of the candidate's time: the more of what is
 * missing it makes up, the larger. */
static void add_candidate(const struct incr_view *view, struct incr_task *task,
                          struct candidates *candidates)
{
    struct incr_planner *planner = view->planner;
    const double time_us =
        task->group->class->forecasts[view->device].us_per_work * incr_effort(task);
    const double all_us = fetch_us(view, task);
    candidates->list[candidates->count++] = (struct candidate){task, all_us, time_us};
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(&planner->graph, task->uses[i]);
        if (!incr_is_missing(datum, task->uses[i], view->node))
            continue;
        if (datum->look != planner->look) {
            datum->look = planner->look;
            datum->unlocks_us = 0;
        }
        const double part = missing_us(view, datum) / all_us;
        datum->unlocks_us += time_us * part * part;
    }
}

/* The most urgent tasks of each queue that may have something to fetch. */
static void gather(const struct incr_view *view, struct candidates *candidates)
{
    struct incr_planner *planner = view->planner;
    const struct incr_ready *ready = &planner->ready;
    const int fullest = incr_ready_fullest(ready, planner->machine, view->node);
    /* By turns the queue that lacks inputs, and the one that has them. */
    const int nodes[QUEUES_PER_LANE] = {view->node, INCR_HOST, INCR_HOST, fullest, fullest};
    const struct incr_queue *queues[INCR_MAX_LANES * QUEUES_PER_LANE];
    int count = 0;
    INCR_EACH_BIT (l, ready->lanes_in_use)
        for (int i = 0; i < (fullest < 0 ? 3 : QUEUES_PER_LANE); i++) {
            const struct incr_queue *queue =
                &ready->lanes[l].queues[nodes[i]][i % 2 ? INCR_COMPLETE : INCR_LACKING];
            const struct incr_task *first = queue->ends[INCR_FRONT];
            if (!first || !incr_group_allows(first->group, view->device, view->worker))
                continue;
            const double first_us = fetch_us(view, first);
            if (first_us ? is_timely(view, first, first_us)
                         : nodes[i] != INCR_HOST || first->anchor >= 0)
                queues[count++] = queue;
        }
    planner->look++;
    candidates->count = 0;
    for (int q = 0; q < count && candidates->count < CANDIDATES; q++) {
        const struct incr_task *first = queues[q]->ends[INCR_FRONT];
        const bool helper = incr_is_helper(first->group, view->device);
        const enum incr_end from = helper && first->due_us ? INCR_BACK : INCR_FRONT;
        const int share = (CANDIDATES - candidates->count - 1) / (count - q) + 1;
        int left = helper && share > HELPER_CANDIDATES ? HELPER_CANDIDATES : share;
        for (struct incr_task *task = queues[q]->ends[from]; task && left--;
             task = incr_queue_step(task, !from))
            add_candidate(view, task, candidates);
    }
}

static double unlocked_us(const struct incr_view *view, const struct incr_task *task)
{
    double sum_us = 0;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(&view->planner->graph, task->uses[i]);
        sum_us += incr_is_missing(datum, task->uses[i], view->node) ? datum->unlocks_us : 0;
    }
    return sum_us;
}

/* Whether an input is on its way to another accelerator, from which it will come faster. */
static bool awaits_neighbour(const struct incr_view *view, const struct incr_task *task)
{
    const struct incr_machine *machine = view->planner->machine;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(&view->planner->graph, task->uses[i]);
        INCR_EACH_BIT (from,
                       incr_is_missing(datum, task->uses[i], view->node) ? datum->arriving : 0)
            if (HELPER_RATIO * incr_transfer_us(machine, from, view->node, datum->bytes) <
                missing_us(view, datum))
                return true;
    }
    return false;
}

/* The fetch that unlocks the most work for its length, and the most urgent. That gives blocked
 * orders, as a tiled product wants. */
static struct incr_offer best_fetch(const struct incr_view *view,
                                    const struct candidates *candidates)
{
    struct incr_offer best = {0};
    for (const struct candidate *candidate = candidates->list;
         candidate < candidates->list + candidates->count; candidate++) {
        struct incr_task *task = candidate->task;
        if (!candidate->fetch_us || !is_timely(view, task, candidate->fetch_us))
            continue;
        const double time_us = candidate->time_us;
        const double link_us = candidate->fetch_us * time_us / unlocked_us(view, task);
        const double busy_us =
            time_us + LINK_WEIGHT * link_us * link_us / (link_us + HIDDEN_SHARE * time_us);
        struct incr_offer rough = {.task = task,
                                   .device = view->device,
                                   .time_us = time_us,
                                   .fetch_us = candidate->fetch_us};
        incr_score_fetch(view, &rough, busy_us);
        if (!incr_is_better(&rough, &best) || awaits_neighbour(view, task) ||
            incr_feed_ties(view, task))
            continue;
        struct incr_offer offer = incr_offer_of(view->planner, task, view->device);
        offer.helps = rough.helps;
        offer.waits = rough.waits;
        offer.score = rough.score;
        incr_consider(view, &offer, &best);
    }
    return best;
}

/* Candidates whose inputs are all there, or on their way, join the accelerator's stock. */
static void refile_unlocked(const struct incr_view *view, const struct candidates *candidates)
{
    struct incr_planner *planner = view->planner;
    for (int i = 0; i < candidates->count; i++) {
        struct incr_task *task = candidates->list[i].task;
        if (task->anchor >= 0 && task->queued.queue != 2 * view->node + INCR_COMPLETE &&
            !fetch_us(view, task))
            incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task, task->turn);
    }
}

void incr_feed(const struct incr_view *view)
{
    struct incr_planner *planner = view->planner;
    struct incr_prefetches *prefetches = &planner->devices[view->device].prefetches;
    land(view, prefetches);
    while (prefetches->count < INCR_MAX_PREFETCHES) {
        struct candidates candidates;
        watch_memory(view, prefetches);
        gather(view, &candidates);
        const struct incr_offer best = best_fetch(view, &candidates);
        if (best.task) {
            if (!prefetches->count) {
                prefetches->since_us = view->now_us;
                prefetches->timed = true;
            }
            prefetches->tasks[prefetches->count++] = best.task;
            incr_load_occupy(&planner->devices[view->device].load,
                             incr_plan_recent_us(&planner->plan), view->now_us);
            prefetch(planner, &best, view->worker);
        }
        refile_unlocked(view, &candidates);
        if (!best.task)
            return;
    }
}
