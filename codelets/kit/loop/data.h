/* The handles through which devices see the loop's arrays. The loop itself orders every access, so
 * they have no implicit dependencies. */
#ifndef INCR_LOOP_DATA_H
#define INCR_LOOP_DATA_H

#include "codelets/kit/loop/state.h"

/* ---- On the caller's thread, between runs; these wait ---- */

/* Registers the shared arrays, and gives jobs their partial results. Returns 0 or -ENOMEM. */
int incr_data_open(struct incr_loop *loop);

/* Brings everything home, and undoes as much of incr_data_open() as was done. */
void incr_data_close(struct incr_loop *loop);

/* Takes an array home. With STARPU_W, devices lose their copies; with it alone, nothing moves. */
void incr_data_claim(const struct incr_loop *loop, int array, enum starpu_data_access_mode mode);

/* Drops the devices' copies of the arrays that the caller may have changed. */
void incr_data_begin_run(const struct incr_loop *loop);

/* Merges all partial results into the user's arrays. */
void incr_data_end_run(const struct incr_loop *loop);

/* ---- On any thread; these do not wait ---- */

/* Gives a device's job the handles of its piece: new ones, or its parcel's. */
void incr_data_attach(struct incr_job *job);

/* The handle that the job's task takes for an array. */
starpu_data_handle_t incr_data_handle(const struct incr_job *job, int array);

/* Brings home what the job wrote and its device does not keep, then calls `arrived(job)`. */
void incr_data_send_home(struct incr_job *job, void (*arrived)(void *job));

#endif
