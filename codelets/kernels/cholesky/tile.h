/* A task's buffer, as the implementations of the Cholesky codelets see it. */
#ifndef INCR_KERNELS_CHOLESKY_TILE_H
#define INCR_KERNELS_CHOLESKY_TILE_H

#include <starpu_incremental.h>

struct incr_tile {
    void *values; /* on a CPU or a CUDA device */
#ifdef STARPU_USE_OPENCL
    cl_mem memory; /* on an OpenCL device, with `offset` */
#endif
    size_t offset; /* in values, like `stride` */
    int rows, columns, stride;
    bool single_precision;
};

static inline struct incr_tile incr_tile_of(const void *buffer)
{
    const struct starpu_matrix_interface *matrix = buffer;
    return (struct incr_tile){
        .values = (void *)matrix->ptr,
#ifdef STARPU_USE_OPENCL
        .memory = (cl_mem)matrix->dev_handle,
#endif
        .offset = matrix->offset / matrix->elemsize,
        .rows = (int)matrix->nx,
        .columns = (int)matrix->ny,
        .stride = (int)matrix->ld,
        .single_precision = matrix->elemsize == sizeof(float),
    };
}

#endif
