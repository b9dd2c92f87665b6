/* A kernel, so that no task has to wait for cuSOLVER's verdict. */
#include "codelets/kernels/cholesky/cuda.h"

#include <math.h>

template <typename real>
static __global__ void mark(real *values, size_t stride, const int *bad_pivot)
{
    if (*bad_pivot > 0)
        values[(*bad_pivot - 1) * (stride + 1)] = NAN;
}

void incr_mark_bad_pivot(void *values, int stride, bool single_precision, const int *bad_pivot,
                         cudaStream_t stream)
{
    if (single_precision)
        mark<<<1, 1, 0, stream>>>((float *)values, stride, bad_pivot);
    else
        mark<<<1, 1, 0, stream>>>((double *)values, stride, bad_pivot);
}
