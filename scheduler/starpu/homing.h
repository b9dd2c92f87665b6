/* Sends a device's results home before the program asks for them.
 *
 * StarPU waits for such a transfer before it writes or unregisters the data, but neither
 * starpu_task_wait_for_all() nor starpu_shutdown() does. Behind starpu_data_unregister_submit() it
 * could reach memory that the program has freed, and StarPU aborts if it outlives the workers. So
 * each wait of the program's first waits for what was sent before it. What would be sent during
 * that wait is harmless unless an asynchronous acquisition is queued behind it, so the first of
 * those ends the sending for good. */
#ifndef INCR_STARPU_HOMING_H
#define INCR_STARPU_HOMING_H

#include <starpu.h>
#include <stdbool.h>

/* For the main context alone, since no other is told of acquisitions. */
void incr_homing_begin(void);

/* Whether a task's results can be sent home from its post-execution hook. StarPU releases its
 * implicit dependencies only after that hook, so no unregistration, partitioning or later write
 * can have begun, unless the program turned those dependencies off. Ask before the task runs. */
bool incr_homing_is_fenced(struct starpu_task *task);

/* Under the lock, on the worker that wrote the data. */
void incr_homing_send(void *handle, int home);

/* Never under the lock. The program submits a task with no codelet, or begins to wait. */
void incr_homing_see_empty_task(const struct starpu_task *task);
void incr_homing_see_wait(void);

#endif
