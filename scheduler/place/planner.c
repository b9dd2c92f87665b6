/* The life of a planner and of its tasks. */
#include "scheduler/estimate/forecast.h"
#include "scheduler/estimate/sample.h"
#include "scheduler/graph/meter.h"
#include "scheduler/place/choose.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/feed.h"
#include "scheduler/place/idle.h"
#include "scheduler/place/judge.h"
#include "scheduler/place/observe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void set_due(void *context, struct incr_task *task, float due_us)
{
    struct incr_planner *planner = context;
    if (task->state == INCR_TASK_READY)
        incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task, due_us);
    task->due_us = due_us;
}

struct incr_planner *incr_planner_create(struct incr_knowledge *knowledge,
                                         const struct incr_runtime *runtime)
{
    const size_t bytes = sizeof(struct incr_planner) +
                         knowledge->machine.worker_count * sizeof(struct incr_worker_state);
    struct incr_planner *planner = aligned_alloc(_Alignof(struct incr_planner), bytes);
    if (!planner)
        return NULL;
    memset(planner, 0, bytes);
    planner->generation = 1;
    planner->knowledge = planner->plan.knowledge = knowledge;
    planner->machine = &knowledge->machine;
    planner->runtime = *runtime;
    planner->plan.graph = &planner->graph;
    planner->plan.set_due = set_due;
    planner->plan.context = planner;
    incr_graph_init(&planner->graph);
    return planner;
}

void incr_planner_destroy(struct incr_planner *planner)
{
    if (planner)
        incr_graph_destroy(&planner->graph);
    free(planner);
}

static int device_of(const struct incr_planner *planner, int worker)
{
    return planner->machine->workers[worker].device;
}

void incr_planner_set_member(struct incr_planner *planner, int worker, bool member, double now_us)
{
    if (planner->workers[worker].member == member)
        return;
    planner->workers[worker].member = member;
    incr_plan_add_members(&planner->plan, device_of(planner, worker), member ? 1 : -1);
    incr_idle_stir(planner, UINT32_MAX, now_us);
}

void incr_planner_results_leave(struct incr_planner *planner)
{
    planner->plan.results_leave = planner->plan.stale = true;
}

static struct incr_group *group_of(struct incr_planner *planner, struct incr_class *class,
                                   const struct incr_eligibility *eligibility)
{
    return class ? incr_group_of(&planner->graph.groups, planner->machine, class, eligibility)
                 : NULL;
}

struct incr_task *incr_planner_submit(struct incr_planner *planner, struct incr_request *request,
                                      const struct incr_eligibility *eligibility)
{
    struct incr_group *group =
        group_of(planner, incr_class_of(planner->knowledge, &request->signature), eligibility);
    struct incr_task *task = group ? incr_graph_add(&planner->graph, group, request) : NULL;
    if (task)
        incr_plan_enter(&planner->plan, task);
    if (task && planner->knowledge->meter)
        incr_meter_submit(planner->knowledge->meter, task);
    return task;
}

struct incr_task *incr_planner_find(const struct incr_planner *planner, uintptr_t number,
                                    const void *user)
{
    return incr_graph_find(&planner->graph, number, user);
}

static void forget(struct incr_planner *planner, struct incr_task *task)
{
    incr_graph_remove(&planner->graph, task);
    if (!planner->graph.live)
        incr_plan_note_drained(&planner->plan);
}

/* Evictions and the program's own requests move data unseen, so the runtime has the last word.
 * Returns whether a copy has gone. */
static bool locate(struct incr_planner *planner, const struct incr_task *task)
{
    const uint32_t all = UINT32_MAX >> (32 - planner->machine->node_count);
    bool lost = false;
    for (int i = 0; all > 1 && i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(&planner->graph, task->uses[i]);
        const uint32_t likely = datum->nodes | (all & ~planner->machine->remote_nodes);
        uint32_t nodes = planner->runtime.locate(datum->data, datum->nodes ? likely : all);
        if (!nodes)
            nodes = planner->runtime.locate(datum->data, all & ~likely);
        lost |= datum->nodes & ~nodes;
        incr_graph_locate(&planner->graph, datum, nodes);
    }
    return lost;
}

/* The core that made the task ready, or else the one that last wrote its data. */
static int near_core(const struct incr_planner *planner, const struct incr_task *task, int releaser)
{
    const struct incr_datum *anchor = incr_anchor_of(&planner->graph, task);
    const int worker = !anchor ? -1 : releaser >= 0 && !task->unblocked ? releaser : anchor->worker;
    return worker < 0 || planner->machine->devices[device_of(planner, worker)].accelerator ? -1
                                                                                           : worker;
}

bool incr_planner_ready(struct incr_planner *planner, struct incr_task *task, int priority,
                        const struct incr_eligibility *eligibility, int releaser, double now_us)
{
    struct incr_group *group = group_of(planner, task->group->class, eligibility);
    incr_plan_note_ready(&planner->plan, task);
    planner->ready.by_priority = planner->plan.gated > GATED_SHARE;
    incr_plan_leave(&planner->plan, task);
    if (!group || !(eligibility->devices & planner->plan.prices.devices) ||
        !incr_ready_has_room(&planner->ready, group)) {
        forget(planner, task);
        return false;
    }
    if (planner->knowledge->meter)
        incr_meter_ready(planner->knowledge->meter, task, now_us);
    task->group = group;
    task->priority = priority;
    task->weight = incr_weight_of(planner, task);
    incr_graph_advance(&planner->graph, task, INCR_TASK_READY);
    incr_plan_enter(&planner->plan, task);
    incr_plan_count(&planner->plan, task);
    if (!group->first_ready_us)
        group->first_ready_us = now_us;
    if (!planner->ready.count)
        planner->ready_since_us = now_us;
    locate(planner, task);
    incr_feed_cores(planner, task);
    incr_ready_add(&planner->ready, &planner->graph, planner->machine, task,
                   near_core(planner, task, releaser));
    incr_idle_stir(planner, incr_idle_suited(planner, task), now_us);
    return true;
}

static void place(struct incr_planner *planner, const struct incr_offer *offer, int worker,
                  int implementation, double now_us)
{
    struct incr_task *task = offer->task;
    const struct incr_group *group = task->group;
    const int node = planner->machine->devices[offer->device].node;
    struct incr_cell *cell = incr_cell_of(group->class, offer->device, implementation);
    const double ahead_us = incr_feed_forget(planner, task, now_us);
    const double wait_us = ahead_us < 0 ? offer->fetch_us : fmax(1, task->fetch_us - ahead_us);
    incr_feed_book(planner, offer);
    incr_graph_run(&planner->graph, task, node, worker);
    incr_graph_advance(&planner->graph, task, INCR_TASK_PLACED);
    incr_plan_leave(&planner->plan, task);
    incr_plan_note_start(&planner->plan, task, now_us);
    task->placed = (struct incr_placed){.at_us = now_us,
                                        .wait_us = wait_us,
                                        .ahead_us = fmax(0, ahead_us),
                                        .time_us = offer->time_us,
                                        .best_us = incr_measured_best_us(task),
                                        .slack_us = offer->slack_us,
                                        .rival_us = offer->rival_us,
                                        .worker = worker,
                                        .rival = offer->rival,
                                        .implementation = implementation,
                                        .reason = offer->reason,
                                        .untried = !cell->tasks};
    if (planner->knowledge->meter)
        incr_meter_place(planner->knowledge->meter, task,
                         planner->graph.waiting + planner->ready.count);
    cell->running++;
    planner->workers[worker].held++;
    incr_load_add(&planner->devices[offer->device].load, task, incr_plan_recent_us(&planner->plan));
    planner->changed_us = planner->devices[offer->device].served_us = now_us;
}

void incr_planner_claim(struct incr_planner *planner, struct incr_task *task, int worker,
                        int implementation, double now_us)
{
    struct incr_offer offer = incr_offer_of(planner, task, device_of(planner, worker));
    offer.fetch_us = 0; /* the task is starting, so its data is there */
    offer.reason = INCR_REASON_PINNED;
    place(planner, &offer, worker, implementation, now_us);
    task->placed.untried = false;
    incr_idle_stir(planner, 0, now_us);
}

/* A core's first task that is overdue raises its guess at once, and so warns the other cores. */
static void watch_probes(struct incr_planner *planner, double now_us)
{
    INCR_EACH_BIT (d, planner->plan.prices.devices & ~planner->machine->accelerators) {
        const struct incr_task *task = planner->devices[d].load.oldest;
        if (!task || task->placed.end_us)
            continue;
        const double start_us = task->placed.start_us;
        if (start_us)
            incr_forecast_raise(task->group->class, d, (now_us - start_us) / incr_effort(task));
    }
}

/* An accelerator first sees to its link. Its choice is void if StarPU has evicted an input since
 * the task was filed. If it is idle and finds nothing, what it has in stock is of no use to it. */
static struct incr_offer decide(struct incr_view *view)
{
    struct incr_planner *planner = view->planner;
    if (!planner->machine->nodes[view->node].remote)
        return incr_choose(view);
    for (int attempts = 4;; attempts--) {
        incr_feed(view);
        const struct incr_offer offer = incr_choose(view);
        struct incr_task *task = offer.task;
        if (!task && !view->starved && !planner->workers[view->worker].held)
            view->starved = true;
        else if (task && task->fetched_to != view->node && attempts > 0 && locate(planner, task))
            incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task,
                              task->due_us);
        else
            return offer;
    }
}

struct incr_task *incr_planner_take(struct incr_planner *planner, int worker, double now_us)
{
    incr_idle_ask(planner, worker, now_us);
    if (!planner->workers[worker].member || !planner->ready.count ||
        incr_idle_would_crowd(planner, worker, now_us)) {
        incr_idle_decline(planner, worker, 0, now_us);
        return NULL;
    }
    watch_probes(planner, now_us);
    incr_plan_update(&planner->plan, now_us);
    struct incr_view view;
    incr_view_open(&view, planner, worker, now_us);
    const struct incr_offer offer = decide(&view);
    if (!offer.task) {
        incr_idle_decline(planner, worker, offer.time_us, now_us);
        return NULL;
    }
    incr_ready_remove(&planner->ready, offer.task);
    if (!planner->ready.count)
        incr_backlog_note(planner->knowledge, planner->ready_since_us, now_us);
    place(planner, &offer, worker, incr_judge_implementation(&view, &offer), now_us);
    incr_idle_serve(planner, worker);
    return offer.task;
}

/* A time of 0 means "not yet", so a clock that reads 0 is nudged. */
static double nonzero(double time_us)
{
    return time_us ? time_us : 1e-9;
}

void incr_task_start(struct incr_task *task, double now_us)
{
    atomic_store_explicit(&task->placed.start_us, nonzero(now_us), memory_order_relaxed);
}

bool incr_task_stop(struct incr_task *task, double now_us)
{
    atomic_store_explicit(&task->placed.end_us, nonzero(now_us), memory_order_relaxed);
    return now_us - task->placed.start_us < BRIEF_US;
}

void incr_planner_finish(struct incr_planner *planner, struct incr_task *task)
{
    const struct incr_placed *placed = &task->placed;
    const int device = device_of(planner, placed->worker);
    const bool timed = placed->start_us && placed->end_us;
    const double now_us = timed ? placed->end_us : planner->changed_us;
    if (timed)
        incr_observe(planner, task);
    if (timed && planner->knowledge->meter)
        incr_meter_finish(planner->knowledge, &planner->graph, task);
    planner->devices[device].seen_us = fmax(planner->devices[device].seen_us, now_us);
    incr_load_remove(&planner->devices[device].load, task, now_us);
    planner->workers[placed->worker].held--;
    incr_cell_of(task->group->class, device, placed->implementation)->running--;
    forget(planner, task);
    incr_idle_stir(planner, INCR_BIT(device), now_us);
}
