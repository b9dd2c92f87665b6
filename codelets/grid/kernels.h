/* The library's own CUDA kernels. A launch that fails is the thread's last CUDA error. */
#ifndef INCR_GRID_KERNELS_H
#define INCR_GRID_KERNELS_H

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

struct incr_cuda_reduction {
    const void *cells, *previous; /* the second is NULL but for a change */
    void *partials;               /* one for each group */
    struct incr_grid_box box;
    enum incr_grid_reduction reduction;
    unsigned groups;
};

void incr_grid_cuda_copy(const struct incr_cuda_copies *copies, size_t cell_bytes,
                         incr_cuda_stream stream);
void incr_grid_cuda_reduce(const struct incr_cuda_reduction *job, size_t cell_bytes,
                           incr_cuda_stream stream);

#ifdef __cplusplus
}
#endif

#endif
