#include "scheduler/plan/plan.h"

#include "scheduler/plan/constants.h"

#include <math.h>

/* Rebuilding is paid for in steps, such as one task of one walk. */
enum {
    REORDER_STEPS = 8, /* to move a ready task in its queue, or to price a group on a device */
    LEAST_EFFORT = 128
};

/* So many tasks may end between a task's end and the push of its successor. */
enum {
    GATE_FINISHES = 3
};

static void requote(struct incr_plan *plan, struct incr_group *group)
{
    plan->work_us -= group->counted_work * group->fluid_us_per_work;
    incr_price_group(&plan->prices, plan->knowledge, group);
    plan->work_us += group->counted_work * group->fluid_us_per_work;
}

static void begin_rebuild(struct incr_plan *plan)
{
    plan->effort = incr_price_workers(&plan->prices, plan->knowledge, plan->groups);
    plan->stage = INCR_PLAN_GROUPS;
    plan->core_work_us = plan->core_tasks = 0;
    plan->next_group = &plan->groups;
    plan->stale = false;
    plan->submissions = plan->graph->submissions;
    plan->finishes = plan->graph->finishes;
    plan->surprises = plan->knowledge->surprises;
}

void incr_plan_add_members(struct incr_plan *plan, int device, int count)
{
    struct incr_prices *prices = &plan->prices;
    prices->members[device] += count;
    prices->devices =
        (prices->devices & ~INCR_BIT(device)) | (prices->members[device] ? INCR_BIT(device) : 0);
    begin_rebuild(plan);
    plan->stale = true;
}

void incr_plan_enter(struct incr_plan *plan, struct incr_task *task)
{
    struct incr_group *group = task->group;
    if (!group)
        return;
    if (!group->planned) {
        group->planned = true;
        group->next_planned = plan->groups;
        plan->groups = group;
        requote(plan, group);
    }
    group->unplaced++;
    group->unplaced_work += incr_effort(task);
}

void incr_plan_count(struct incr_plan *plan, struct incr_task *task)
{
    if (task->counted || !task->group)
        return;
    task->counted = true;
    task->group->counted_work += incr_effort(task);
    plan->work_us += incr_effort(task) * task->group->fluid_us_per_work;
}

void incr_plan_leave(struct incr_plan *plan, struct incr_task *task)
{
    struct incr_group *group = task->group;
    if (!group)
        return;
    const bool last = --group->unplaced == 0; /* then no rounding error may stay behind */
    const double counted = last ? group->counted_work : task->counted * incr_effort(task);
    group->unplaced_work = last ? 0 : group->unplaced_work - incr_effort(task);
    group->counted_work -= counted;
    plan->work_us -= counted * group->fluid_us_per_work;
    task->counted = false;
}

/* A task was held up by something unseen if others went on ending after its data was free. */
void incr_plan_note_ready(struct incr_plan *plan, const struct incr_task *task)
{
    plan->stale |= task->unblocked && task->counted;
    if (task->unblocked)
        return;
    bool held_up = true;
    for (int i = 0; i < task->use_count; i++)
        held_up &= (int32_t)(plan->graph->finishes -
                             incr_datum_of(plan->graph, task->uses[i])->freed) > GATE_FINISHES;
    plan->hidden_edges |= held_up;
}

/* A task on a slow device does not move the end: it was placed there because it has the time. */
void incr_plan_note_start(struct incr_plan *plan, const struct incr_task *task, double now_us)
{
    plan->path_end_us = fmax(plan->path_end_us, now_us + incr_best_us(task) + task->due_us);
}

void incr_plan_note_transfer(struct incr_plan *plan, int from, int to, double time_us)
{
    plan->prices.links[from][to].booked_us += time_us;
}

void incr_plan_note_drained(struct incr_plan *plan)
{
    plan->work_us = plan->path_end_us = 0;
    plan->stream = (struct incr_stream){0};
}

/* A graph that is fed after it has turned over once is a stream, not one burst of submissions. */
static void watch_stream(struct incr_stream *stream, const struct incr_graph *graph, double now_us)
{
    if (!stream->began_us) {
        stream->began_us = now_us;
        stream->began_finishes = graph->finishes;
    }
    if (stream->fed_submissions != graph->submissions &&
        graph->finishes - stream->began_finishes >= graph->live) {
        stream->fed_us = now_us;
        stream->fed_finishes = graph->finishes;
    }
    stream->fed_submissions = graph->submissions;
}

static bool is_due(const struct incr_plan *plan, double now_us)
{
    const struct incr_graph *graph = plan->graph;
    const uint32_t submitted = graph->submissions - plan->submissions;
    const bool stale = plan->stale || submitted || plan->surprises != plan->knowledge->surprises;
    const double earned = STEPS_PER_EVENT * (submitted + graph->finishes - plan->finishes) +
                          (stale ? STEPS_PER_US * fabs(now_us - plan->rebuilt_us) : 0);
    return earned >= LEAST_EFFORT + plan->effort +
                         (submitted && plan->hidden_edges ? 6.0 : 2.0) * graph->live;
}

static double homeward_us_per_byte(const struct incr_plan *plan)
{
    const struct incr_machine *machine = &plan->knowledge->machine;
    const double bytes = 1e9;
    double bytes_per_us = 0;
    INCR_EACH_BIT (node, plan->results_leave ? machine->remote_nodes : 0)
        bytes_per_us += bytes / incr_transfer_us(machine, node, 0, bytes);
    return bytes_per_us ? 1 / bytes_per_us : 0;
}

static void begin_walk(struct incr_plan *plan, enum incr_plan_stage stage)
{
    plan->stage = stage;
    plan->graph->cursor = plan->graph->newest;
    if (stage == INCR_PLAN_PATHS)
        incr_walk_begin_paths(&plan->walk, plan->graph, UNSEEN_SHARE * plan->work_us);
    else
        incr_walk_begin_dues(&plan->walk, homeward_us_per_byte(plan));
}

static int step_groups(struct incr_plan *plan)
{
    struct incr_group *group = *plan->next_group;
    if (!group) {
        plan->with_edges = plan->graph->waiting > 1;
        if (!plan->with_edges)
            plan->path_end_us = 0;
        begin_walk(plan, INCR_PLAN_PATHS);
        return 1;
    }
    requote(plan, group);
    if (group->fastest[0] >= 0 &&
        group->class->forecasts[group->fastest[0]].us_per_work <= group->best_us_per_work) {
        plan->core_work_us += group->unplaced_work * group->best_us_per_work;
        plan->core_tasks += group->unplaced;
    }
    group->planned = group->unplaced;
    if (group->planned)
        plan->next_group = &group->next_planned;
    else
        *plan->next_group = group->next_planned;
    const int steps = REORDER_STEPS * plan->knowledge->machine.device_count;
    plan->effort += steps;
    return steps;
}

static int step_paths(struct incr_plan *plan)
{
    struct incr_task *task = plan->graph->cursor;
    if (!task) {
        begin_walk(plan, INCR_PLAN_DUES);
        return 1;
    }
    plan->graph->cursor = task->older;
    plan->hidden_edges |= task->state == INCR_TASK_WAITING && task->unblocked && task->newer;
    const int steps = plan->hooks.prepare(plan->hooks.context, task);
    if (task->state != INCR_TASK_PLACED)
        incr_plan_count(plan, task);
    incr_walk_path(&plan->walk, plan->graph, task);
    return 1 + steps;
}

static void date(struct incr_plan *plan, struct incr_task *task, double now_us)
{
    struct incr_walk *walk = &plan->walk;
    incr_walk_due(walk, plan->graph, task);
    if (task->state == INCR_TASK_PLACED) {
        const double start_us = fmax(task->placed.at_us, now_us - incr_best_us(task));
        walk->path_end_us = fmax(walk->path_end_us, start_us + incr_best_us(task) + task->due_us);
    }
    plan->path_end_us =
        task->older ? fmax(plan->path_end_us, walk->path_end_us) : walk->path_end_us;
}

static int step_dues(struct incr_plan *plan, double now_us)
{
    struct incr_task *task = plan->graph->cursor;
    if (!task) {
        plan->stage = INCR_PLAN_DONE;
        return 1;
    }
    plan->graph->cursor = task->older;
    if (plan->with_edges)
        date(plan, task, now_us);
    if (task->state == INCR_TASK_PLACED)
        return 1;
    const double turn = incr_walk_turn(&plan->walk, task);
    if (turn == task->turn)
        return 1;
    plan->hooks.set_turn(plan->hooks.context, task, turn);
    return task->state == INCR_TASK_READY ? REORDER_STEPS : 1;
}

/* Without an accelerator nobody waits for the lock, so a slice may be as long as time has paid for.
 */
static double slice_steps(const struct incr_plan *plan, double now_us)
{
    const bool awaited = plan->prices.devices & plan->knowledge->machine.accelerators;
    return SLICE_STEPS + (awaited ? 0 : STEPS_PER_US * fabs(now_us - plan->sliced_us));
}

bool incr_plan_update(struct incr_plan *plan, double now_us)
{
    const double most_steps = slice_steps(plan, now_us);
    plan->sliced_us = now_us;
    watch_stream(&plan->stream, plan->graph, now_us);
    if (plan->stage == INCR_PLAN_DONE) {
        if (!is_due(plan, now_us))
            return false;
        begin_rebuild(plan);
        const double elapsed_us = fabs(now_us - plan->rebuilt_us) + 1;
        incr_price_links(&plan->prices, &plan->knowledge->machine, elapsed_us,
                         elapsed_us / (elapsed_us + incr_plan_recent_us(plan)));
        plan->rebuilt_us = now_us;
    }
    for (int steps = 0; plan->stage != INCR_PLAN_DONE && steps < most_steps;)
        steps += plan->stage == INCR_PLAN_GROUPS  ? step_groups(plan)
                 : plan->stage == INCR_PLAN_PATHS ? step_paths(plan)
                                                  : step_dues(plan, now_us);
    return plan->stage == INCR_PLAN_DONE;
}

double incr_plan_recent_us(const struct incr_plan *plan)
{
    return 1 + RECENT_SHARE * fabs(plan->work_us);
}

struct incr_horizon incr_plan_horizon(const struct incr_plan *plan, double running_us,
                                      double ready_us, double now_us)
{
    const struct incr_stream *stream = &plan->stream;
    const bool streaming =
        stream->fed_us && plan->graph->finishes - stream->fed_finishes <= 2 * plan->graph->live;
    struct incr_horizon horizon = {.work_us = fmax(0, plan->work_us) + running_us};
    if (streaming && !plan->with_edges)
        horizon.work_us += UNSEEN_SHARE * (stream->fed_us - stream->began_us);
    horizon.end_us = fmax(fmax(horizon.work_us, ready_us), plan->path_end_us - now_us);
    if (streaming && plan->with_edges)
        horizon.unseen_us = UNSEEN_SHARE * horizon.end_us;
    return horizon;
}
