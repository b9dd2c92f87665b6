/* The data of a device's pieces: what each task takes, and what comes home from it. */
#ifndef INCR_LOOP_DATA_H
#define INCR_LOOP_DATA_H

#include "codelets/kit/loop/state.h"

/* ---- On the caller's thread ---- */

/* After incr_keep_begin_run(): gives each device mirrors of its own for the arrays that it needs
 * whole and does not keep. Returns 0 or -ENOMEM. */
int incr_data_begin_run(struct incr_loop *loop);
void incr_data_close(struct incr_loop *loop);

/* Sets the job's `places`, and the operands of its task. */
void incr_data_attach(struct incr_job *job, struct starpu_task *task);

/* In place of that, for a launch by the caller: sets the `places`, and holds off their mirrors'
 * eviction until they are released. Fails if some array is in no mirror. */
bool incr_data_hold(struct incr_job *job);
void incr_data_release(const struct incr_job *job);

/* ---- On the thread that launches the piece ---- */

/* Before the launch: brings the mirrors up to date, and sets where each of the `places` is. */
void incr_data_enter(struct incr_job *job, void *const *buffers, void *queue);

/* After it. */
void incr_data_leave(const struct incr_job *job, void *queue);

/* In the task's callback: brings home what the job wrote and its device does not keep, then calls
 * `arrived(job)`. */
void incr_data_send_home(struct incr_job *job, void (*arrived)(struct incr_job *job));

#endif
