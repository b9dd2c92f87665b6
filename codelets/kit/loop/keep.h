/* The mirrors of kept arrays, and how main memory stays in step with them around a loop's runs.
 * They go by address and belong to no loop, so all loops see one array, however each of them cuts
 * it. The caller holds the roster's lock. These wait. */
#ifndef INCR_LOOP_KEEP_H
#define INCR_LOOP_KEEP_H

#include "codelets/kit/loop/state.h"

/* Whether any of the loop's arrays has INCR_KEEP. */
bool incr_loop_keeps(const struct incr_loop *loop);

/* Sets each device's `kept`. Then main memory has all that the run may read outside those, and no
 * other mirror has what it may write. */
void incr_keep_begin_run(struct incr_loop *loop, bool uses_devices);

/* Brings `bytes` home, for the program to read, and perhaps to write. */
void incr_keep_fetch(struct incr_bytes bytes, bool is_written);

/* Brings all the loop's arrays home, and takes the kept ones off the devices. */
void incr_keep_end(const struct incr_loop *loop);

#endif
