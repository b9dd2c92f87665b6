/* tridiag.h's functions in each precision: sweep.h, compiled twice. */
#ifndef INCR_KERNELS_TRIDIAG_CPU_H
#define INCR_KERNELS_TRIDIAG_CPU_H

#include "codelets/kernels/tridiag/tridiag.h"

struct incr_tridiag_cpu {
    int (*solve)(const struct incr_tridiag_shape *shape, void *const arrays[]);
    size_t (*find_tiny_pivot)(const struct incr_tridiag_shape *shape, void *const arrays[],
                              double *pivot);
};

extern const struct incr_tridiag_cpu incr_tridiag_single, incr_tridiag_double;

#endif
