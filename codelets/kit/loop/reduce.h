/* Reduced arrays. Each worker gathers into a partial result of its own, and those are merged when
 * the run ends. */
#ifndef INCR_LOOP_REDUCE_H
#define INCR_LOOP_REDUCE_H

#include "codelets/kit/loop/state.h"

#include <stdio.h>

size_t incr_element_bytes(const struct incr_loop_array *array);

/* If the loop's source calls the functions of reduce.cl, writes those, and sets the loop's `copies`
 * and `label_offset`. If there are several copies, then after each piece the kernel named
 * INCR_FOLD_PREFIX and the array's index folds them into the first. */
void incr_reduce_write_functions(struct incr_loop *loop, FILE *source);
#define INCR_FOLD_PREFIX "incr_fold_"

/* The size of a worker's partial result, with its copies and label. */
size_t incr_partial_bytes(const struct incr_loop_worker *worker, int array);

/* Gives each worker its `partials`. Returns 0 or -ENOMEM; close them in either case. */
int incr_reduce_open(struct incr_loop *loop);
void incr_reduce_close(struct incr_loop *loop);

/* Before a core's piece, on its own thread. */
void incr_reduce_begin_piece(struct incr_loop_worker *core);

/* Before a device's: tells the mirror of a partial result what the piece will change. */
void incr_reduce_note_writes(const struct incr_loop_worker *device, int array);

/* Merges all partial results into the program's arrays. Returns -EINVAL, with a message, if a
 * kernel has updated one with the wrong type or operation. */
int incr_reduce_end_run(struct incr_loop *loop);

#endif
