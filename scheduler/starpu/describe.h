/* A StarPU task, in the planner's terms. */
#ifndef INCR_STARPU_DESCRIBE_H
#define INCR_STARPU_DESCRIBE_H

#include "scheduler/graph/task.h"

#include <starpu.h>

/* A codelet is known by its names and its code, never by its address. */
uint64_t incr_codelet_key(const struct starpu_codelet *codelet);

/* Call it from the submission hook alone: a task's own name may be freed afterwards. */
bool incr_task_is_internal(const struct starpu_task *task);

/* A hash, never 0, of the task's codelet and rough size. It takes a fraction of a record's time. */
uint32_t incr_task_print(struct starpu_task *task);

/* Equal for tasks that write the same data. */
uint32_t incr_task_affinity(struct starpu_task *task, uint64_t sequence);

/* Fills in a record that was drawn with room for all operands, but for its name. It calls none of
 * the model's functions. */
void incr_describe_task(struct starpu_task *task, const struct incr_machine *machine,
                        struct incr_task *record);

/* The codelet's name, or NULL. */
const char *incr_codelet_name(const struct starpu_codelet *codelet);

/* Once the task is ready: asks the model's functions, which may read what earlier tasks wrote. */
void incr_describe_size(struct starpu_task *task, struct incr_task *record);

/* Whether the program narrows the task's workers by other means than their type. */
bool incr_task_is_choosy(const struct starpu_task *task);

/* Whether an accelerator's driver, of that type, does nothing else until the task has ended. */
bool incr_task_is_synchronous(struct starpu_task *task, int type);

/* By asking StarPU about every worker, since any may join the context while the task waits. Never
 * call it under the lock. */
void incr_eligibility_by_worker(struct starpu_task *task, const struct incr_machine *machine,
                                struct incr_eligibility *eligibility);

#endif
