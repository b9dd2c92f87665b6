/* The loop on a CUDA device. */
#include "codelet.h"

enum { BLOCK_THREADS = 256 };

/* One item. Both the arrays and the index count from the start of the piece. */
static __global__ void @NAME@_on_device(const float *in, float *out, size_t count, float factor)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = factor * in[i] + 1.0f;
}

/* Runs on the host, with the piece's arrays on the device. It launches, and does not wait. */
void @NAME@_on_cuda(const struct incr_piece *piece, cudaStream_t stream)
{
    const unsigned blocks = (piece->count + BLOCK_THREADS - 1) / BLOCK_THREADS;
    @NAME@_on_device<<<blocks, BLOCK_THREADS, 0, stream>>>(
        (const float *)piece->arrays[0], (float *)piece->arrays[1], piece->count,
        *(const float *)piece->arg);
}
