/* The library's own CUDA kernels. A launch that fails is the thread's last CUDA error. */
#ifndef INCR_GRID_KERNELS_H
#define INCR_GRID_KERNELS_H

#include "codelets/grid/formula.h"
#include "codelets/grid/shape.h"

#include <starpu_incremental_grid.h>

#ifdef __cplusplus
extern "C" {
#endif

struct incr_cuda_copies {
    int count;
    const void *from[INCR_COPIES_PER_LAUNCH];
    void *to[INCR_COPIES_PER_LAUNCH];
    struct incr_shape shapes[INCR_COPIES_PER_LAUNCH];
};

struct incr_cuda_query {
    void *answers;
    const void *operands[INCR_FORMULA_OPERANDS];
    struct incr_code code;
    struct incr_grid_box box;
    int reduction;
    unsigned groups;
};

void incr_grid_cuda_copy(const struct incr_cuda_copies *copies, size_t cell_bytes,
                         incr_cuda_stream stream);
void incr_grid_cuda_query(const struct incr_cuda_query *job, size_t cell_bytes,
                          incr_cuda_stream stream);

#ifdef __cplusplus
}
#endif

#endif
