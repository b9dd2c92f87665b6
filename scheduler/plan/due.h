/* Due times: every task as late as possible, on one machine that can share any task among all its
 * workers. Two walks from the newest task to the oldest find them, a few tasks at a time. */
#ifndef INCR_PLAN_DUE_H
#define INCR_PLAN_DUE_H

#include "scheduler/graph/graph.h"

/* Tasks are ordered by the length of their path, in 64 steps an octave. */
enum {
    INCR_PATH_STEPS = 64 * 40
};

struct incr_walk {
    uint32_t number;
    float floor_us;     /* no older task may end later than this before the end */
    double newer_us;    /* the machine's time for the tasks walked so far */
    double path_end_us; /* when the paths behind the placed tasks walked so far can end */
    double home_us_per_byte;
    double homeward_us;  /* and the links' time for their results */
    int lowest, highest; /* the steps in use */
    /* The first walk sums the machine's time by step. In the second, an entry holds the time of all
     * that goes after the step's next task. */
    float behind_us[INCR_PATH_STEPS];
};

/* The first walk sets each task's `path_us`. */
void incr_walk_begin_paths(struct incr_walk *walk);
void incr_walk_path(struct incr_walk *walk, const struct incr_graph *graph, struct incr_task *task);

/* The second returns what its `due_us` should be. Results queue for the links home, at
 * `home_us_per_byte`, which is 0 if they wait for the end. */
void incr_walk_begin_dues(struct incr_walk *walk, double home_us_per_byte);
float incr_walk_due(struct incr_walk *walk, const struct incr_graph *graph,
                    const struct incr_task *task);

static inline double incr_best_us(const struct incr_task *task)
{
    return task->group->best_us_per_work * incr_effort(task);
}

#endif
