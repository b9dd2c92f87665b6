/* The ready tasks that are in no core's queue, filed so that a worker needs to look at only a few
 * of them.
 *
 * Each group has a lane of its own, as long as there are few. A lane has two queues for main
 * memory and two for each accelerator's: a task is filed where its anchor is, in one queue if all
 * its inputs are there too, and in the other if they are not. */
#ifndef INCR_PLACE_READY_H
#define INCR_PLACE_READY_H

#include "scheduler/graph/graph.h"
#include "scheduler/place/queue.h"

enum {
    INCR_MAX_LANES = 32,
    INCR_HOST = 0 /* stands for every memory node that is not an accelerator's */
};

enum incr_inputs {
    INCR_COMPLETE,
    INCR_LACKING
};

struct incr_lane {
    const struct incr_group *group; /* all in the lane have its eligibility */
    uint32_t count;
    struct incr_queue queues[INCR_MAX_NODES][2];
};

/* All zero holds no task. */
struct incr_ready {
    uint32_t count, on_disk;
    uint32_t lanes_in_use;              /* a mask */
    uint32_t filed[INCR_MAX_NODES];     /* counts of tasks */
    double stock_us[INCR_MAX_NODES][2]; /* an accelerator's time for the tasks filed there */
    struct incr_lane lanes[INCR_MAX_LANES];
};

/* Whether a task of the group can be added. */
bool incr_ready_has_room(struct incr_ready *ready, struct incr_group *group);

void incr_ready_add(struct incr_ready *ready, const struct incr_graph *graph,
                    const struct incr_machine *machine, struct incr_task *task);
void incr_ready_remove(struct incr_ready *ready, struct incr_task *task);

/* Files the task anew, since its data has moved, and gives it that turn. */
void incr_ready_refile(struct incr_ready *ready, const struct incr_graph *graph,
                       const struct incr_machine *machine, struct incr_task *task, double turn);

/* The memory, other than `except`, whose accelerator has the most work filed; -1 if none has any.
 */
int incr_ready_fullest(const struct incr_ready *ready, const struct incr_machine *machine,
                       int except);

static inline int incr_filed_node(const struct incr_task *task)
{
    return task->queued.queue / 2;
}

static inline const struct incr_queue *incr_ready_queue_of(const struct incr_ready *ready,
                                                           const struct incr_task *task)
{
    return &ready->lanes[task->queued.lane].queues[task->queued.queue / 2][task->queued.queue % 2];
}

static inline double incr_stock_us(const struct incr_ready *ready, int node)
{
    return ready->stock_us[node][INCR_COMPLETE] + ready->stock_us[node][INCR_LACKING];
}

#endif
