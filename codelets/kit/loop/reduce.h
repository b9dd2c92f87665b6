/* Reduced arrays. Each job gathers into copies of its own, which are merged when the run ends. */
#ifndef INCR_LOOP_REDUCE_H
#define INCR_LOOP_REDUCE_H

#include "codelets/kit/loop/state.h"

size_t incr_element_bytes(const struct incr_loop_array *array);

/* Sets the loop's `copies` and `copy_length`. Returns its source with the functions of reduce.cl
 * if it calls them, to be released by free(), or NULL without memory. */
char *incr_reduce_prepare_source(struct incr_loop *loop);

/* The size of a job's copies of the array. */
size_t incr_partial_bytes(const struct incr_loop *loop, const struct incr_loop_array *array,
                          bool is_device);

/* Sets the job's copies to the identity, unless it has had a piece in this run. */
void incr_reduce_start(struct incr_job *job, bool is_device);

/* Merges the job's copies, which must be in main memory, into the user's arrays. */
void incr_reduce_merge(struct incr_job *job, bool is_device);

#endif
