/* Two walks from the newest task to the oldest, a few tasks at a time, give each task two things:
 *
 * Its turn. If the machine worked through the tasks in order of submission, each would start at a
 * certain time. A task that would then hold up a successor, or the end, moves forward.
 *
 * Its due time: every task as late as possible, on one machine that can share any task among all
 * its workers. */
#ifndef INCR_PLAN_WALK_H
#define INCR_PLAN_WALK_H

#include "scheduler/graph/graph.h"

enum {
    /* Tasks are ordered by the length of their path, in 64 steps an octave. */
    INCR_PATH_STEPS = 64 * 40,
    INCR_MILESTONES = 256
};

struct incr_walk {
    uint32_t number;
    float floor_us;     /* no older task may end later than this before the end */
    float awaited_us;   /* nor may a task whose result is awaited */
    double newer_us;    /* the machine's time for the tasks walked so far */
    double path_end_us; /* when the paths behind the placed tasks walked so far can end */
    double home_us_per_byte;
    double homeward_us;  /* the links' time for the results of the tasks walked so far */
    int lowest, highest; /* the steps in use */
    /* The first walk sums the machine's time by step. In the second, an entry holds the time of all
     * that goes after the step's next task. */
    float behind_us[INCR_PATH_STEPS];

    /* The first walk notes `newer_us` at every `stride`-th task, and at the latest. */
    uint32_t stride, walked;
    struct incr_milestone {
        double newer_us, sequence;
    } milestones[INCR_MILESTONES + 1];
};

/* The first walk sets each task's `path_us` and `lead_us`. */
void incr_walk_begin_paths(struct incr_walk *walk, const struct incr_graph *graph,
                           double awaited_us);
void incr_walk_path(struct incr_walk *walk, const struct incr_graph *graph, struct incr_task *task);

/* The second sets its `due_us`. Results queue for the links home, at
 * `home_us_per_byte`, which is 0 if they wait for the end. */
void incr_walk_begin_dues(struct incr_walk *walk, double home_us_per_byte);
void incr_walk_due(struct incr_walk *walk, const struct incr_graph *graph, struct incr_task *task);

/* After the first walk: what the task's turn should be. */
double incr_walk_turn(const struct incr_walk *walk, const struct incr_task *task);

static inline double incr_best_us(const struct incr_task *task)
{
    return task->group ? task->group->best_us_per_work * incr_effort(task) : 0;
}

#endif
