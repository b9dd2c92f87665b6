/* tridiag.h as a codelet. A task has one vector for each of enum incr_tridiag_array, all over the
 * same systems, and their struct incr_tridiag_shape as its argument. */
#ifndef INCR_KERNELS_TRIDIAG_CODELET_H
#define INCR_KERNELS_TRIDIAG_CODELET_H

#include "codelets/kernels/tridiag/tridiag.h"

#include <starpu_incremental.h>

/* The systems in one work-group of the kernel. Tiles do best as multiples of it. */
enum {
    INCR_TRIDIAG_GROUP = 64
};

struct incr_codelet_spec incr_tridiag_spec(bool single_precision, bool cyclic);

/* The whole batch as a self-sizing loop over its systems. `shape` must outlast the loop. */
struct incr_loop_spec incr_tridiag_loop(const struct incr_tridiag_shape *shape,
                                        void *const arrays[INCR_TRIDIAG_ARRAYS]);

#endif
