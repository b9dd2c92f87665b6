/* Reduced arrays. Each job gathers into copies of its own, which are merged when the run ends. */
#ifndef INCR_LOOP_REDUCE_H
#define INCR_LOOP_REDUCE_H

#include "codelets/kit/loop/state.h"

size_t incr_element_bytes(const struct incr_loop_array *array);

/* Sets the loop's `copies` and `copy_length`. Returns its source with the functions of reduce.cl
 * if it calls them, to be released by free(), or NULL without memory. */
char *incr_reduce_prepare_source(struct incr_loop *loop);

/* The size of the copies that an OpenCL kernel spreads its updates over, or 0 if it has none. After
 * each piece, the kernel named INCR_FOLD_PREFIX and the array's index folds them into the job's. */
size_t incr_copies_bytes(const struct incr_loop *loop, const struct incr_loop_array *array);
#define INCR_FOLD_PREFIX "incr_fold_"

/* Set memory, or the job's copies, to the identity of the operation. */
void incr_reduce_fill(const struct incr_loop_array *array, void *memory, size_t size_bytes);
void incr_reduce_clear(const struct incr_job *job);

/* If the job has had a piece, merges its copies, which must be in main memory, into the user's
 * arrays. */
void incr_reduce_merge(struct incr_job *job);

#endif
