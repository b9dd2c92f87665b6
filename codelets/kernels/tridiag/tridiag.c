#include "codelets/kernels/tridiag/cpu.h"

static const struct incr_tridiag_cpu *in_precision(const struct incr_tridiag_shape *shape)
{
    return shape->single_precision ? &incr_tridiag_single : &incr_tridiag_double;
}

int incr_tridiag_solve(const struct incr_tridiag_shape *shape,
                       void *const arrays[INCR_TRIDIAG_ARRAYS])
{
    return in_precision(shape)->solve(shape, arrays);
}

size_t incr_tridiag_find_tiny_pivot(const struct incr_tridiag_shape *shape,
                                    void *const arrays[INCR_TRIDIAG_ARRAYS], double *pivot)
{
    return in_precision(shape)->find_tiny_pivot(shape, arrays, pivot);
}
