/* The life of a planner and of its tasks. dispatch.c holds the calls that hand tasks out. */
#include "scheduler/place/constants.h"
#include "scheduler/place/gate.h"
#include "scheduler/place/graph.h"
#include "scheduler/place/group.h"
#include "scheduler/place/observe.h"
#include "scheduler/place/seat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct incr_planner *incr_planner_create(struct incr_knowledge *knowledge,
                                         const struct incr_runtime *runtime)
{
    const size_t bytes =
        sizeof(struct incr_planner) + knowledge->machine.worker_count * sizeof(struct incr_seat);
    struct incr_planner *planner = aligned_alloc(_Alignof(struct incr_planner), bytes);
    if (!planner)
        return NULL;
    memset(planner, 0, bytes);
    planner->generation = 1;
    planner->knowledge = knowledge;
    planner->machine = &knowledge->machine;
    planner->runtime = *runtime;
    incr_graph_init(&planner->graph);
    return planner;
}

void incr_planner_destroy(struct incr_planner *planner)
{
    if (!planner)
        return;
    incr_groups_destroy(planner);
    incr_graph_destroy(&planner->graph);
    free(planner);
}

/* Something happened that may change a worker's mind. */
static void stir(struct incr_planner *planner, double now_us)
{
    planner->changed_us = now_us;
    atomic_store_explicit(&planner->generation, planner->generation + 1, memory_order_relaxed);
    if (planner->ready && !planner->any_ready)
        atomic_store_explicit(&planner->any_ready, true, memory_order_relaxed);
}

void incr_planner_set_member(struct incr_planner *planner, int worker, bool member, double now_us)
{
    if (planner->seats[worker].member == member)
        return;
    const int device = planner->machine->workers[worker].device;
    const uint32_t bit = INCR_BIT(device);
    planner->seats[worker].member = member;
    planner->seats[worker].absent = false;
    planner->sites[device].members += member ? 1 : -1;
    planner->devices =
        planner->sites[device].members ? planner->devices | bit : planner->devices & ~bit;
    if (planner->machine->devices[device].accelerator)
        planner->accelerators = (planner->accelerators | bit) & planner->devices;
    planner->memberships++;
    incr_seat_recall(planner, worker);
    stir(planner, now_us);
}

struct incr_task *incr_planner_submit(struct incr_planner *planner, struct incr_request *request,
                                      const struct incr_eligibility *eligibility)
{
    struct incr_class *class = incr_class_of(planner->knowledge, &request->signature);
    struct incr_group *group = class ? incr_group_of(planner, class, eligibility) : NULL;
    struct incr_task *task = group ? incr_graph_add(&planner->graph, request) : NULL;
    if (!task)
        return NULL;
    incr_gate_submitted(planner, group, task);
    incr_group_join(planner, group, task);
    return task;
}

uintptr_t incr_task_ticket(const struct incr_task *task)
{
    return task->number;
}

struct incr_task *incr_planner_find(const struct incr_planner *planner, uintptr_t ticket,
                                    const void *user)
{
    if (!ticket || ticket > planner->graph.tasks.count)
        return NULL;
    struct incr_task *task = incr_pool_at(&planner->graph.tasks, ticket);
    return task->state == INCR_TASK_WAITING && task->user == user ? task : NULL;
}

void *incr_task_note(const struct incr_task *task)
{
    return task->waiting.note;
}

bool incr_planner_ready(struct incr_planner *planner, struct incr_task *task, int priority,
                        const struct incr_eligibility *eligibility, double now_us)
{
    struct incr_group *group = incr_group_of(planner, task->group->class, eligibility);
    incr_group_leave(task);
    if (!group || !(eligibility->devices & planner->devices)) {
        incr_graph_remove(&planner->graph, task);
        return false;
    }
    incr_gate_passed(planner, task);
    task->priority = priority;
    task->weight = incr_weight_of(planner, task);
    task->queued.since = planner->graph.submissions;
    incr_move_locate(planner, task);
    if (!group->first_ready_us)
        group->first_ready_us = now_us;
    if (!group->ready && !group->brief)
        atomic_store_explicit(&planner->novelty, planner->novelty + 1, memory_order_relaxed);
    if (!planner->ready)
        planner->ready_since_us = now_us;
    if (!planner->running)
        planner->stream_us = now_us;
    incr_group_join(planner, group, task);
    incr_group_enqueue(planner, task);
    stir(planner, now_us);
    return true;
}

void incr_planner_claim(struct incr_planner *planner, struct incr_task *task, int worker,
                        int implementation, double now_us)
{
    const struct incr_offer offer = {
        .task = task, .worker = worker, .device = planner->machine->workers[worker].device};
    incr_seat_recall(planner, worker);
    incr_seat_place(planner, &offer, implementation, now_us);
    incr_seat_hand_over(&planner->seats[worker]);
    task->placed.probe = false;
    stir(planner, now_us);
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
    const bool timed = task->placed.start_us && task->placed.end_us;
    const double now_us = timed ? task->placed.end_us : planner->changed_us;
    if (timed)
        incr_observe(planner, task);
    struct incr_site *site = &planner->sites[planner->machine->workers[task->placed.worker].device];
    site->seen_us = fmax(site->seen_us, now_us);
    incr_gate_ended(planner, task, now_us);
    incr_seat_release(planner, task);
    incr_graph_remove(&planner->graph, task);
    planner->running = planner->graph.live;
    stir(planner, now_us);
}
