/* The data of a loop's pieces: what each task takes, and what comes home from it. */
#ifndef INCR_LOOP_DATA_H
#define INCR_LOOP_DATA_H

#include "codelets/kit/loop/state.h"

/* ---- On the caller's thread, between runs; these wait ---- */

/* Gives jobs their partial results. Returns 0 or -ENOMEM. */
int incr_data_open(struct incr_loop *loop);

/* Undoes as much of incr_data_open() as was done. */
void incr_data_close(struct incr_loop *loop);

/* Merges all partial results into the user's arrays. */
void incr_data_end_run(struct incr_loop *loop);

/* ---- On any thread; these do not wait ---- */

/* Under the loop's lock: sets the `places` of a device's job, and its task's operands. A device's
 * tasks must be submitted in the order of these calls. */
void incr_data_attach(struct incr_job *job, struct starpu_task *task);

/* In the task's callback: brings home what the job wrote and its device does not keep, then calls
 * `arrived(job)`. */
void incr_data_send_home(struct incr_job *job, void (*arrived)(void *job));

#endif
