/* Times here count backwards from the end of the run. */
#include "scheduler/plan/walk.h"

#include "scheduler/plan/constants.h"

#include <math.h>
#include <string.h>

/* What a walk carries from successors to their predecessors. The second needs only one. */
enum {
    PATH,
    LEAD,
    DUE = PATH
};

struct times {
    float us[2];
};

/* A float's upper bits are a logarithm. */
static int step_of(float path_us)
{
    const float at_least_one = path_us + 1;
    uint32_t bits;
    memcpy(&bits, &at_least_one, sizeof bits);
    const int step = (int)(bits >> 17) - 127 * 64;
    return step < INCR_PATH_STEPS ? step : INCR_PATH_STEPS - 1;
}

static float larger(float a, float b)
{
    return a > b ? a : b;
}

/* A datum's uses fall into runs that need no order among themselves. The walk keeps when the run
 * that it is in has to start, and when the run after that one has to. */
static void enter_run(const struct incr_walk *walk, struct incr_datum *datum, enum incr_order order)
{
    if (datum->walk != walk->number) {
        datum->walk = walk->number;
        datum->run_us[PATH] = datum->run_us[LEAD] = 0;
        datum->written_later = false;
    } else if (order == datum->run_order &&
               (order == INCR_ORDER_READ || order == INCR_ORDER_REDUCE)) {
        return;
    }
    datum->run_order = order;
    memcpy(datum->after_run_us, datum->run_us, sizeof datum->run_us);
}

/* When the task has to end, for the sake of the later uses of its data. Commuting tasks exclude
 * each other, and StarPU serves them about in order. But one that gets the data holds it from when
 * it is ready, so even the newest may have all the others behind it. */
static struct times latest_end(const struct incr_walk *walk, const struct incr_graph *graph,
                               const struct incr_task *task)
{
    struct times end = {{task->awaited ? walk->awaited_us : 0}};
    for (int i = 0; i < task->use_count; i++) {
        if (task->uses[i].order == INCR_ORDER_NONE)
            continue;
        struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        enter_run(walk, datum, task->uses[i].order);
        if (task->uses[i].order == INCR_ORDER_COMMUTE)
            end.us[PATH] = larger(end.us[PATH], (datum->writers - 1) * incr_best_us(task));
        for (int k = 0; k < 2; k++)
            end.us[k] = larger(end.us[k], datum->after_run_us[k]);
    }
    return end;
}

static void record_start(const struct incr_graph *graph, const struct incr_task *task,
                         struct times start)
{
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        struct incr_datum *datum = incr_datum_of(graph, use);
        for (int k = 0; use.order != INCR_ORDER_NONE && k < 2; k++)
            datum->run_us[k] = larger(datum->run_us[k], start.us[k]);
        datum->written_later |= use.writes;
    }
}

static float fluid_us(const struct incr_task *task)
{
    return task->counted ? task->group->fluid_us_per_work * incr_effort(task) : 0;
}

void incr_walk_begin_paths(struct incr_walk *walk, const struct incr_graph *graph,
                           double awaited_us)
{
    for (int step = walk->lowest; step <= walk->highest; step++)
        walk->behind_us[step] = 0;
    walk->number++;
    walk->awaited_us = awaited_us;
    walk->newer_us = walk->walked = 0;
    walk->stride = graph->live / INCR_MILESTONES + 1;
    walk->lowest = INCR_PATH_STEPS;
    walk->highest = -1;
}

static uint32_t last_milestone(const struct incr_walk *walk)
{
    return (walk->walked + walk->stride - 2) / walk->stride;
}

void incr_walk_path(struct incr_walk *walk, const struct incr_graph *graph, struct incr_task *task)
{
    struct times end = latest_end(walk, graph, task);
    for (uint32_t i = 0; i < task->successor_count; i++) {
        struct incr_task *next = task->successors[i];
        if (next->state != INCR_TASK_WAITING)
            continue;
        next->unblocked = false;
        end.us[PATH] = larger(end.us[PATH], next->path_us + incr_best_us(next));
        end.us[LEAD] = larger(end.us[LEAD], next->lead_us);
    }
    const float own_us = incr_best_us(task);
    walk->newer_us += fluid_us(task);
    task->path_us = end.us[PATH];
    task->lead_us = larger(walk->newer_us, end.us[LEAD] + PATH_MARGIN * own_us);
    record_start(graph, task, (struct times){{task->path_us + own_us, task->lead_us}});

    walk->walked++;
    walk->milestones[last_milestone(walk)] =
        (struct incr_milestone){walk->newer_us, task->sequence};
    const int step = step_of(task->path_us + own_us);
    walk->behind_us[step] += fluid_us(task);
    walk->lowest = step < walk->lowest ? step : walk->lowest;
    walk->highest = step > walk->highest ? step : walk->highest;
}

/* The sequence of the task that would start at the same time, in order of submission. Before the
 * oldest task, the count goes on at its mean pace. */
double incr_walk_turn(const struct incr_walk *walk, const struct incr_task *task)
{
    const struct incr_milestone *low = walk->milestones, *high = low + last_milestone(walk);
    while (task->lead_us < high->newer_us && high - low > 1) {
        const struct incr_milestone *middle = low + (high - low) / 2;
        *(task->lead_us < middle->newer_us ? &high : &low) = middle;
    }
    const double span_us = high->newer_us - low->newer_us;
    const double share = span_us > 0 ? (task->lead_us - low->newer_us) / span_us : 0;
    return fmin(task->sequence, low->sequence + share * (high->sequence - low->sequence));
}

void incr_walk_begin_dues(struct incr_walk *walk, double home_us_per_byte)
{
    walk->home_us_per_byte = home_us_per_byte;
    walk->floor_us = walk->homeward_us = walk->newer_us = walk->path_end_us = 0;
    double sum_us = 0;
    for (int step = walk->lowest; step <= walk->highest; step++) {
        const float own_us = walk->behind_us[step];
        walk->behind_us[step] = sum_us;
        sum_us += own_us;
    }
    walk->number++;
}

/* Of the data that the task is the last to write, and that has a home to go to. */
static double result_bytes(const struct incr_graph *graph, const struct incr_task *task)
{
    double bytes = 0;
    for (int i = 0; task->group && task->group->fastest[1] >= 0 && i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        if (task->uses[i].writes && !datum->written_later && datum->home >= 0)
            bytes += datum->bytes;
    }
    return bytes;
}

void incr_walk_due(struct incr_walk *walk, const struct incr_graph *graph, struct incr_task *task)
{
    float due_us = larger(walk->floor_us, latest_end(walk, graph, task).us[DUE]);
    for (uint32_t i = 0; i < task->successor_count; i++) {
        const struct incr_task *next = task->successors[i];
        if (next->state == INCR_TASK_WAITING)
            due_us = larger(due_us, next->due_start_us);
    }
    const double bytes = result_bytes(graph, task);
    if (bytes)
        due_us = larger(due_us, walk->homeward_us += bytes * walk->home_us_per_byte);
    float start_us = due_us + incr_best_us(task);
    const int step = step_of(task->path_us + incr_best_us(task));
    if (step >= walk->lowest && step <= walk->highest)
        start_us = larger(start_us, walk->behind_us[step] += fluid_us(task));
    record_start(graph, task, (struct times){{start_us}});
    task->due_us = due_us;
    task->due_start_us = start_us;
    task->dated = true;

    /* A task that waits for no known reason, as for a tag or a message, is taken to wait for
     * everything before it. The newest may be about to be ready. */
    walk->newer_us += fluid_us(task);
    if (task->state == INCR_TASK_WAITING && task->unblocked && task->newer)
        walk->floor_us = walk->newer_us;
}
