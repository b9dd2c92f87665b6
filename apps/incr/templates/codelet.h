#ifndef CODELET_H
#define CODELET_H

#include <starpu_incremental.h>

/* The loop over `count` items, for incr_for(). The arrays and `factor` must outlast it. */
struct incr_loop_spec @NAME@_spec(const float *in, float *out, size_t count, const float *factor);

@CUDA@#ifdef __cplusplus
@CUDA@extern "C"
@CUDA@#endif
@CUDA@void @NAME@_on_cuda(const struct incr_piece *piece, incr_cuda_stream stream);
@CUDA@
#endif
