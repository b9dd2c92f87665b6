#include "scheduler/place/events.h"

#include "scheduler/estimate/sample.h"
#include "scheduler/graph/hash.h"
#include "scheduler/graph/meter.h"
#include "scheduler/place/feed.h"
#include "scheduler/place/idle.h"
#include "scheduler/place/observe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SUCCESSORS = 256,
    INSPECT_STEPS = 4 /* what reading a task's successors costs, beside a step for each */
};

/* Moves the task to the group that its signature and eligibility now call for, or to none. */
static void regroup(struct incr_planner *planner, struct incr_task *task,
                    const struct incr_signature *signature, const struct incr_eligibility *choice)
{
    const struct incr_eligibility by_type = {.ability = task->ability};
    struct incr_class *class = incr_class_of(planner->knowledge, signature);
    incr_plan_leave(&planner->plan, task);
    task->group = class ? incr_group_of(&planner->graph.groups, planner->machine, class,
                                        choice ? choice : &by_type)
                        : NULL;
    task->work = signature->work;
    task->weight = task->group ? incr_weight_of(planner, task) : 1;
    incr_plan_enter(&planner->plan, task);
}

/* There is a guess for each codelet and shape, and one for the codelet alone. */
static struct incr_size_guess *guess_for(struct incr_planner *planner, const struct incr_task *task,
                                         bool by_shape, uint64_t *key)
{
    *key = task->signature.codelet_key ^ (by_shape ? task->signature.shape + UINT64_C(1) : 0);
    return &planner->guesses[incr_hash(*key) % INCR_SIZE_GUESSES];
}

static void guess_size(struct incr_planner *planner, struct incr_task *task)
{
    for (int by_shape = 1; by_shape >= 0 && !task->group; by_shape--) {
        uint64_t key;
        const struct incr_size_guess *guess = guess_for(planner, task, by_shape, &key);
        struct incr_signature signature = task->signature;
        signature.work = signature.unit == INCR_UNIT_SIZE_BASE ? guess->work : signature.work;
        signature.shape = guess->shape;
        if (guess->key == key)
            regroup(planner, task, &signature, NULL);
    }
}

/* The task is ready or starting, so all is known about it. */
static void settle_group(struct incr_planner *planner, struct incr_task *task)
{
    struct incr_signature signature = task->signature;
    for (int by_shape = 0; task->unsized && by_shape <= 1; by_shape++) {
        uint64_t key;
        struct incr_size_guess *guess = guess_for(planner, task, by_shape, &key);
        *guess = (struct incr_size_guess){key, signature.work = task->late_work,
                                          signature.shape = task->late_shape};
    }
    if (task->unsized || task->choice || !task->group ||
        task->weight != incr_weight_of(planner, task))
        regroup(planner, task, &signature, task->choice);
}

/* Returns the steps that it took. */
static int inspect(struct incr_planner *planner, struct incr_task *task)
{
    uint8_t open = INCR_GATE_OPEN;
    if (!atomic_compare_exchange_strong(&task->gate, &open, INCR_GATE_READING))
        return 0;
    struct incr_task *found[MOST_SUCCESSORS];
    const int count =
        planner->runtime.successors(planner->runtime.context, task, found, MOST_SUCCESSORS);
    atomic_store_explicit(&task->gate, INCR_GATE_OPEN, memory_order_release);
    task->inspected = planner->graph.submissions;
    struct incr_task **list =
        count ? realloc(task->successors, count * sizeof(struct incr_task *)) : NULL;
    if (list) {
        task->successors = memcpy(list, found, count * sizeof(struct incr_task *));
        task->successor_count = count;
    }
    return INSPECT_STEPS + count;
}

int incr_events_prepare(void *context, struct incr_task *task)
{
    struct incr_planner *planner = context;
    if (!task->group && task->state == INCR_TASK_WAITING)
        guess_size(planner, task);
    return planner->plan.hidden_edges && task->state != INCR_TASK_PLACED &&
                   task->inspected != planner->graph.submissions
               ? inspect(planner, task)
               : 0;
}

void incr_events_set_turn(void *context, struct incr_task *task, double turn)
{
    struct incr_planner *planner = context;
    if (task->state == INCR_TASK_READY && !task->on_cores)
        incr_ready_refile(&planner->ready, &planner->graph, planner->machine, task, turn);
    else if (!planner->routes.only_brief) /* a sample keeps its place among the others */
        atomic_store_explicit(&task->turn, turn, memory_order_relaxed);
}

static void submitted(struct incr_planner *planner, struct incr_task *task, double now_us)
{
    memset(&task->group, 0,
           offsetof(struct incr_task, inline_uses) - offsetof(struct incr_task, group));
    incr_graph_add(&planner->graph, task);
    task->inspected = planner->graph.submissions - 1;
    if (!task->unsized)
        regroup(planner, task, &task->signature, NULL);
    if (planner->knowledge->meter)
        incr_meter_submit(planner->knowledge->meter, &planner->graph, task, now_us);
}

static void forget(struct incr_planner *planner, struct incr_task *task)
{
    incr_graph_remove(&planner->graph, task);
    if (!planner->graph.live)
        incr_plan_note_drained(&planner->plan);
}

/* Evictions and the program's own requests move data unseen, so the runtime has the last word,
 * except on prefetches that it may not have heard of yet. */
bool incr_events_locate(struct incr_planner *planner, const struct incr_task *task)
{
    const uint32_t all = UINT32_MAX >> (32 - planner->machine->node_count);
    bool lost = false;
    for (int i = 0; all > 1 && i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(&planner->graph, task->uses[i]);
        const uint32_t likely = datum->nodes | (all & ~planner->machine->remote_nodes);
        uint32_t nodes = planner->runtime.locate(datum->data, datum->nodes ? likely : all);
        if (!nodes)
            nodes = planner->runtime.locate(datum->data, all & ~likely);
        nodes |= datum->arriving;
        lost |= datum->nodes & ~nodes;
        incr_graph_locate(&planner->graph, datum, nodes);
    }
    return lost;
}

static uint32_t backlog_of(const struct incr_planner *planner)
{
    return planner->graph.live - planner->graph.waiting - planner->placed;
}

/* A task in a core's queue may have ended by now, so the runtime is asked nothing about it. */
static void readied(struct incr_planner *planner, struct incr_task *task, double now_us)
{
    incr_plan_note_ready(&planner->plan, task);
    settle_group(planner, task);
    struct incr_group *group = task->group;
    if (!task->on_cores &&
        (!group || !(group->eligibility.ability.devices & planner->plan.prices.devices) ||
         !incr_ready_has_room(&planner->ready, group))) {
        planner->disk_tasks -= task->on_disk;
        incr_plan_leave(&planner->plan, task);
        forget(planner, task);
        task->older = planner->errands.rejected;
        planner->errands.rejected = task;
        return;
    }
    if (planner->knowledge->meter)
        incr_meter_ready(planner->knowledge->meter, task, now_us);
    if (!backlog_of(planner))
        planner->backlog_since_us = now_us;
    incr_graph_advance(&planner->graph, task, INCR_TASK_READY);
    incr_plan_count(&planner->plan, task);
    if (group && !group->first_ready_us)
        group->first_ready_us = now_us;
    if (task->fetched_to >= 0 && group)
        incr_feed_note_cores(planner, task);
    if (task->on_cores)
        return;
    if (!planner->ready.count)
        planner->ready_since_us = now_us;
    incr_events_locate(planner, task);
    incr_ready_add(&planner->ready, &planner->graph, planner->machine, task);
    task->queued.takes = planner->takes;
    task->queued.since_us = now_us;
    incr_idle_stir(planner, incr_idle_suited(task), now_us);
}

void incr_events_place(struct incr_planner *planner, const struct incr_offer *offer, double now_us)
{
    struct incr_task *task = offer->task;
    const bool was_ready = task->state == INCR_TASK_READY;
    incr_graph_advance(&planner->graph, task, INCR_TASK_PLACED);
    planner->placed++;
    planner->takes++;
    planner->taken_priority = task->priority;
    if (task->on_disk)
        planner->disk_tasks--;
    if (was_ready && !backlog_of(planner))
        incr_backlog_note(planner->knowledge, planner->backlog_since_us, now_us);
    if (!task->group)
        return;
    struct incr_cell *cell = incr_cell_of(task->group->class, offer->device, task->implementation);
    const double ahead_us = incr_feed_forget(planner, task, now_us);
    const double wait_us = ahead_us < 0 ? offer->fetch_us : fmax(1, task->fetch_us - ahead_us);
    incr_feed_book(planner, offer);
    incr_graph_run(&planner->graph, task, planner->machine->devices[offer->device].node);
    incr_plan_leave(&planner->plan, task);
    incr_plan_note_start(&planner->plan, task, now_us);
    task->placed =
        (struct incr_placed){.at_us = now_us,
                             .wait_us = wait_us,
                             .ahead_us = fmax(0, ahead_us),
                             .time_us = offer->time_us,
                             .best_us = incr_measured_best_us(task),
                             .slack_us = offer->slack_us,
                             .rival_us = offer->rival_us,
                             .rival = offer->rival,
                             .reason = offer->reason,
                             .untried = !cell->tasks && offer->reason != INCR_REASON_PINNED};
    if (planner->knowledge->meter)
        incr_meter_place(planner->knowledge->meter, task, planner->graph.live - planner->placed);
    cell->running++;
    planner->workers[task->worker].held++;
    incr_load_add(&planner->devices[offer->device].load, task, incr_plan_recent_us(&planner->plan));
    planner->changed_us = now_us;
}

/* From a core's queue, or pinned. A pinned task is starting, so its data is there. */
static void taken(struct incr_planner *planner, struct incr_task *task, double now_us)
{
    const bool pinned = task->state == INCR_TASK_WAITING;
    if (pinned)
        settle_group(planner, task);
    struct incr_offer offer = {.task = task};
    if (task->group)
        offer = incr_offer_of(planner, task, incr_device_of(planner, task->worker));
    offer.fetch_us = pinned ? 0 : offer.fetch_us;
    offer.reason = pinned ? INCR_REASON_PINNED : INCR_REASON_ONLY;
    offer.slack_us = fmax(0, fmax(planner->plan.work_us, planner->plan.path_end_us - now_us) -
                                 task->due_us - offer.time_us);
    incr_events_place(planner, &offer, now_us);
    incr_idle_stir(planner, 0, now_us);
}

static void learn(struct incr_planner *planner, const struct incr_task *task, int device)
{
    struct incr_routes *routes = &planner->routes;
    const bool sampled =
        incr_routes_is_brief(routes, task->print) && !incr_planner_follows_all(planner);
    incr_observe(planner, task);
    incr_routes_learn(routes, planner->machine, task, device,
                      sampled && !task->brief ? INCR_SAMPLING : 1);
    if (routes->tasks)
        incr_cores_describe(&planner->cores, routes->task_us, routes->bytes);
    if (planner->knowledge->meter)
        incr_meter_finish(planner->knowledge, &planner->graph, task);
}

static void ended(struct incr_planner *planner, struct incr_task *task, double now_us)
{
    const int device = incr_device_of(planner, task->worker);
    struct incr_device_state *state = &planner->devices[device];
    if (task->group) {
        if (task->start_us && task->end_us)
            learn(planner, task, device);
        incr_load_remove(&state->load, task, now_us);
        planner->workers[task->worker].held--;
        incr_cell_of(task->group->class, device, task->implementation)->running--;
    }
    state->seen_us = fmax(state->seen_us, now_us);
    planner->placed--;
    forget(planner, task);
    incr_log_return(&planner->logs, task);
    incr_idle_stir(planner, INCR_BIT(device), now_us);
}

void incr_events_collect(struct incr_planner *planner)
{
    static void (*const handlers[INCR_ENTRY_KINDS])(struct incr_planner *, struct incr_task *,
                                                    double) = {submitted, readied, taken, ended};
    if (planner->mail)
        planner->mail = false;
    for (struct incr_entry *event = incr_logs_collect(&planner->logs), *next; event; event = next) {
        next = event->next;
        handlers[event->kind](planner, incr_task_of(event), event->at_us);
    }
    planner->plan.hidden_edges |= planner->hidden_edges;
    if (planner->plan.results_leave != planner->results_leave) {
        planner->plan.results_leave = planner->results_leave;
        planner->plan.stale = true;
    }
}
