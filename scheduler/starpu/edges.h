/* The dependencies that tasks' data does not show: those that the program declares, and those that
 * pass through StarPU's own tasks. Tags cannot be read. */
#ifndef INCR_STARPU_EDGES_H
#define INCR_STARPU_EDGES_H

#include "scheduler/starpu/context.h"
#include "scheduler/starpu/mark.h"

/* For the submission of StarPU's own task, or of one with nothing to run. Returns its mark. */
enum incr_mark_kind incr_edges_see_joint(struct incr_context *context,
                                         const struct starpu_task *task);

/* The calling thread submits the program's tasks. */
void incr_edges_see_submitter(void);

/* The planner's callback. `context` is an incr_context. */
int incr_edges_successors(void *context, struct incr_task *task, struct incr_task **found,
                          int room);

#endif
