#include "scheduler/place/gate.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/group.h"

#include <math.h>

static bool is_gated(const struct incr_group *group)
{
    return group->gated_share > 0.5;
}

void incr_gate_submitted(const struct incr_planner *planner, const struct incr_group *group,
                         struct incr_task *task)
{
    task->waiting.finishes = planner->graph.finishes;
    task->waiting.since_us = planner->changed_us;
    task->deferred = is_gated(group) || (task->older && task->older->deferred);
}

/* When the last dependency that we know of was met. */
static double unblocked_us(const struct incr_planner *planner, const struct incr_task *task)
{
    double latest_us = task->waiting.since_us;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(planner, task->uses[i]);
        latest_us = fmax(latest_us, task->uses[i].writes ? datum->used_us : datum->written_us);
    }
    return latest_us;
}

void incr_gate_passed(struct incr_planner *planner, struct incr_task *task)
{
    struct incr_group *group = task->group;
    const bool was_gated = is_gated(group);
    const bool waited = task->waiting.finishes != planner->graph.finishes;
    /* A task that was ready at once tells nothing, unless it was expected to wait. */
    if (waited || was_gated) {
        /* Pushing can itself be slow, so the sign is that other tasks went on ending meanwhile. */
        const double passed_over_us = planner->knowledge->latest_us - unblocked_us(planner, task);
        const bool held_up = waited && passed_over_us > GATE_US;
        group->gate_samples += group->gate_samples < GATE_MEMORY;
        group->gated_share += (held_up - group->gated_share) / group->gate_samples;
    }
    planner->gated_groups += is_gated(group) - was_gated;
    if (task->deferred || was_gated != is_gated(group))
        planner->graph.has_edges = planner->graph.stale = true;
    task->deferred = false;
}

void incr_gate_ended(const struct incr_planner *planner, const struct incr_task *task,
                     double now_us)
{
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(planner, task->uses[i]);
        datum->used_us = fmax(datum->used_us, now_us);
        if (task->uses[i].writes)
            datum->written_us = now_us;
    }
}

const struct incr_task *incr_gate_find(const struct incr_planner *planner)
{
    const struct incr_task *gate = NULL;
    for (const struct incr_task *task = planner->gated_groups ? planner->graph.newest : NULL; task;
         task = task->older)
        if (task->state == INCR_TASK_WAITING && is_gated(task->group))
            gate = task;
    return gate;
}

void incr_gate_defer(struct incr_planner *planner, struct incr_task *task, bool deferred)
{
    if (task->deferred == deferred)
        return;
    incr_group_leave(task);
    task->deferred = deferred;
    incr_group_join(planner, task->group, task);
}
