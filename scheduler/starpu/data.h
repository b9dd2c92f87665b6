/* StarPU's data: where it is, where it fits, and how to move it ahead of need. */
#ifndef INCR_STARPU_DATA_H
#define INCR_STARPU_DATA_H

#include "scheduler/graph/task.h"

#include <starpu.h>

/* The planner's callbacks. */
uint32_t incr_data_locate(void *handle, uint32_t nodes);
bool incr_data_has_arrived(void *user, int node);
void incr_data_prefetch(void *user, int worker);

/* Whether the memory `node` can hold all of the task's operands at once. */
bool incr_data_fits(struct starpu_task *task, unsigned node);

/* Those of the `devices` that the task fits on. If it fits on none, says so and ends the process:
 * StarPU would wait for room for ever. */
uint32_t incr_data_require_room(struct starpu_task *task, const struct incr_machine *machine,
                                uint32_t devices);

struct incr_feeding {
    int node; /* -1 if nothing was prefetched */
    bool from_disk;
};

/* For a ready task that these `devices` can run: starts its inputs for main memory if they must go
 * there. From a disk, the planner does that later, if so many `disk_tasks` might crowd each other
 * out. */
struct incr_feeding incr_data_feed_cores(struct starpu_task *task,
                                         const struct incr_machine *machine, uint32_t devices,
                                         int disk_tasks);

#endif
