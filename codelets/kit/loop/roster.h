/* The loops that exist, so that those that keep the same array can act as one. */
#ifndef INCR_LOOP_ROSTER_H
#define INCR_LOOP_ROSTER_H

#include "codelets/kit/loop/state.h"

/* The lock guards the roster and the mirrors. A loop that keeps arrays holds it through a run. */
void incr_roster_lock(void);
void incr_roster_unlock(void);

/* ---- Under the lock ---- */

/* Adds a loop. It agrees on a split with those that keep one of its arrays and have the same items
 * and workers. */
void incr_roster_add(struct incr_loop *loop);

/* Takes a loop out, and destroys its sizer. */
void incr_roster_remove(struct incr_loop *loop);

/* The array that starts at `data`, as far as any loop has it. */
struct incr_bytes incr_roster_bytes_of(const void *data);

/* Exchanges two arrays in every loop. Returns NULL, or why it did not. */
const char *incr_roster_swap(const void *a, const void *b);

#endif
