/* A StarPU task, in the planner's terms. */
#ifndef INCR_STARPU_DESCRIBE_H
#define INCR_STARPU_DESCRIBE_H

#include "scheduler/place/planner.h"

#include <starpu.h>

/* A codelet is known by its names and its code, never by its address. */
uint64_t incr_codelet_key(const struct starpu_codelet *codelet);

/* Call these two from the submission hook alone: a task's own name may be freed afterwards. */
bool incr_task_is_internal(const struct starpu_task *task);
void incr_describe_name(const struct starpu_task *task, struct incr_request *request);

void incr_describe_task(struct starpu_task *task, struct incr_request *request);

/* Under the lock. Submits the request and stores its tags in the handles. NULL without memory. */
struct incr_task *incr_describe_submit(struct incr_planner *planner,
                                       const struct incr_machine *machine,
                                       struct incr_request *request);

/* Whether the program narrows the task's workers by other means than their type. */
bool incr_task_is_choosy(const struct starpu_task *task);

/* Whether an accelerator's driver, of that type, does nothing else until the task has ended. */
bool incr_task_is_synchronous(struct starpu_task *task, int type);

/* By the types of worker alone. */
void incr_eligibility_by_type(const struct starpu_task *task, const struct incr_machine *machine,
                              struct incr_eligibility *eligibility);

/* By asking StarPU about every worker, since any may join the context while the task waits. Never
 * call it under the lock. */
void incr_eligibility_by_worker(struct starpu_task *task, const struct incr_machine *machine,
                                struct incr_eligibility *eligibility);

#endif
