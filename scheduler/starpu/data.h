/* The planner's view of StarPU's data: where it is, and how to move it ahead of need. */
#ifndef INCR_STARPU_DATA_H
#define INCR_STARPU_DATA_H

#include "scheduler/place/planner.h"

#include <starpu.h>

extern const struct incr_runtime incr_starpu_runtime;

/* Whether a task's results can be sent home from its post-execution hook. StarPU releases its
 * implicit dependencies only after that hook, so no unregistration, partitioning or later write
 * can have begun, unless the program turned those dependencies off. Ask before the task runs. */
bool incr_data_is_fenced(struct starpu_task *task);

#endif
