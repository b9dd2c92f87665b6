#include "wave.h"

static __global__ void stencil(const double *u, double *next, const double *speed,
                               incr_grid_box box, double dt)
{
    const int64_t x = blockIdx.y * blockDim.x + threadIdx.x, row = box.stride[1];
    const int64_t i = box.start + x + blockIdx.x * row;
    if (x < box.count[0])
        LEAPFROG;
}

extern "C" void step_on_cuda(const void *const *in, void *const *out, const incr_grid_box *box,
                             const void *arg, cudaStream_t stream)
{
    stencil<<<dim3(box->count[1], (box->count[0] + 255) / 256), 256, 0, stream>>>(
        (const double *)in[HEIGHT], (double *)out[HEIGHT], (const double *)in[SPEED], *box,
        *(const double *)arg);
}
