/* The latest loops of incr_for(), so that a call that comes again need not build its kernel and
 * learn its speeds again. They hold nothing of StarPU's, and may outlive it. */
#ifndef INCR_LOOP_RECENT_H
#define INCR_LOOP_RECENT_H

#include "codelets/kit/loop/state.h"

/* Whether a loop depends on nothing but its spec, with any addresses in it. */
bool incr_recent_suits(const struct incr_loop_spec *spec);

/* Takes out a loop that differs from `spec` only in its addresses, or returns NULL. */
struct incr_loop *incr_recent_take(const struct incr_loop_spec *spec);

/* Whether there is such a loop, of any number of items. */
bool incr_recent_has_kernel(const struct incr_loop_spec *spec);

/* Puts in a loop that was made from `spec`. Returns the one that makes way for it, or NULL. */
struct incr_loop *incr_recent_put(struct incr_loop *loop, const struct incr_loop_spec *spec);

#endif
