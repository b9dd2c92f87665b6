/* Keeps main memory and the mirrors in step around a loop's runs. The caller holds the roster's
 * lock. These wait. */
#ifndef INCR_LOOP_KEEP_H
#define INCR_LOOP_KEEP_H

#include "codelets/kit/loop/state.h"

/* Whether any of the loop's arrays has INCR_KEEP. */
bool incr_loop_keeps(const struct incr_loop *loop);

/* Sets each device's `mirrors`. Then main memory has all that the run may read outside them, and no
 * other mirror has what it may write. */
void incr_keep_begin_run(struct incr_loop *loop);

/* Brings `bytes` home, for the program to read, and perhaps to write. */
void incr_keep_fetch(struct incr_bytes bytes, bool is_written);

/* Brings all the loop's arrays home, and takes the kept ones off the devices. */
void incr_keep_end(const struct incr_loop *loop);

#endif
