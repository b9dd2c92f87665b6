#include "scheduler/plan/due.h"

#include <math.h>
#include <string.h>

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

/* How long before the end the task has to end, for the sake of the later uses of its data. */
static float latest_end_us(const struct incr_walk *walk, const struct incr_graph *graph,
                           const struct incr_task *task)
{
    float end_us = walk->floor_us;
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        if (datum->walk != walk->number) {
            datum->walk = walk->number;
            datum->before_read_us = datum->before_write_us = 0;
        }
        end_us =
            larger(end_us, task->uses[i].writes ? datum->before_write_us : datum->before_read_us);
    }
    return end_us;
}

static void record_start(const struct incr_graph *graph, const struct incr_task *task,
                         float start_us)
{
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        datum->before_write_us = larger(datum->before_write_us, start_us);
        if (task->uses[i].writes)
            datum->before_read_us = start_us;
    }
}

static float fluid_us(const struct incr_task *task)
{
    return task->counted ? task->group->fluid_us_per_work * incr_effort(task) : 0;
}

void incr_walk_begin_paths(struct incr_walk *walk)
{
    for (int step = walk->lowest; step <= walk->highest; step++)
        walk->behind_us[step] = 0;
    walk->number++;
    walk->floor_us = walk->homeward_us = walk->newer_us = walk->path_end_us = 0;
    walk->lowest = INCR_PATH_STEPS;
    walk->highest = -1;
}

void incr_walk_path(struct incr_walk *walk, const struct incr_graph *graph, struct incr_task *task)
{
    task->path_us = latest_end_us(walk, graph, task);
    const float start_us = task->path_us + incr_best_us(task);
    record_start(graph, task, start_us);
    const int step = step_of(start_us);
    walk->behind_us[step] += fluid_us(task);
    walk->lowest = step < walk->lowest ? step : walk->lowest;
    walk->highest = step > walk->highest ? step : walk->highest;
}

void incr_walk_begin_dues(struct incr_walk *walk, double home_us_per_byte)
{
    walk->home_us_per_byte = home_us_per_byte;
    double sum_us = 0;
    for (int step = walk->lowest; step <= walk->highest; step++) {
        const float own_us = walk->behind_us[step];
        walk->behind_us[step] = sum_us;
        sum_us += own_us;
    }
    walk->number++;
}

/* Of the data that the task is the last to write, and that has a home to go to. */
static double result_bytes(const struct incr_walk *walk, const struct incr_graph *graph,
                           const struct incr_task *task)
{
    double bytes = 0;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        const bool last = datum->walk != walk->number || !datum->before_read_us;
        bytes += task->uses[i].writes && last && datum->home >= 0 ? datum->bytes : 0;
    }
    return bytes;
}

float incr_walk_due(struct incr_walk *walk, const struct incr_graph *graph,
                    const struct incr_task *task)
{
    const double bytes = task->group->fastest[1] < 0 ? 0 : result_bytes(walk, graph, task);
    float due_us = latest_end_us(walk, graph, task);
    if (bytes)
        due_us = larger(due_us, walk->homeward_us += bytes * walk->home_us_per_byte);
    float start_us = due_us + incr_best_us(task);
    const int step = step_of(task->path_us + incr_best_us(task));
    if (step >= walk->lowest && step <= walk->highest)
        start_us = larger(start_us, walk->behind_us[step] += fluid_us(task));
    record_start(graph, task, start_us);

    /* A task that waits though its data is free depends on something unseen, such as a tag or a
     * message. It is taken to wait for everything before it. The newest may be about to be ready.
     */
    walk->newer_us += fluid_us(task);
    if (task->state == INCR_TASK_WAITING && task->unblocked && task->newer)
        walk->floor_us = walk->newer_us;
    return due_us;
}
