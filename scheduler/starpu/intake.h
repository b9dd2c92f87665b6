/* A task's way into the planner: at its submission, when it is ready, or when a worker that it is
 * pinned to starts it. None of this holds the lock, since it calls the program's functions. */
#ifndef INCR_STARPU_INTAKE_H
#define INCR_STARPU_INTAKE_H

#include "scheduler/starpu/context.h"

void incr_intake_submit(struct incr_context *context, struct starpu_task *task);
void incr_intake_push(struct incr_context *context, struct starpu_task *task);

/* The worker starts a task that the planner did not give it. Returns its record, or NULL. */
struct incr_task *incr_intake_claim(struct incr_context *context, struct starpu_task *task,
                                    int worker);

#endif
