#include "tests/programs/grid/stencil.h"

#define GLOBAL
#define CELL template <typename real> static __device__ void update_cell
#include "tests/programs/grid/cell.cl"

/* A block takes a row. */
template <typename real> static __global__ void stencil(incr_grid_box box, rule rule, fields fields)
{
    for (long x = threadIdx.x; x < box.count[0]; x += blockDim.x)
        update_cell<real>(&fields, &box, rule, x, blockIdx.x, blockIdx.y);
}

template <typename real>
static void launch(const void *const *in, void *const *out, const incr_grid_box *box,
                   const void *arg, cudaStream_t stream)
{
    stencil<real><<<dim3(box->count[1], box->count[2]), 128, 0, stream>>>(
        *box, *static_cast<const rule *>(arg), list_fields(in, out));
}

void step_doubles_on_cuda(const void *const *in, void *const *out, const incr_grid_box *box,
                          const void *arg, cudaStream_t stream)
{
    launch<double>(in, out, box, arg, stream);
}

void step_floats_on_cuda(const void *const *in, void *const *out, const incr_grid_box *box,
                         const void *arg, cudaStream_t stream)
{
    launch<float>(in, out, box, arg, stream);
}
