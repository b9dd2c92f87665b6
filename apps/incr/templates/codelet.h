#ifndef CODELET_H
#define CODELET_H

#include <starpu_incremental.h>

/* The loop over `count` items, for incr_for(). The arrays and `factor` must outlast it. */
struct incr_loop_spec @NAME@_spec(const float *in, float *out, size_t count, const float *factor);

#endif
