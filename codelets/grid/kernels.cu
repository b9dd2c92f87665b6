#include "codelets/grid/kernels.h"

#include <math.h>

/* Row i of the blocks does region i. The regions are named by constants, since an index that varies
 * would make each thread copy the whole argument. */
template <typename real> static __global__ void copy_regions(const incr_cuda_copies copies)
{
#pragma unroll
    for (unsigned region = 0; region < INCR_COPIES_PER_LAUNCH; region++) {
        if (region != blockIdx.y)
            continue;
        const incr_shape &shape = copies.shapes[region];
        const real *from = static_cast<const real *>(copies.from[region]);
        real *to = static_cast<real *>(copies.to[region]);
        const uint32_t width = shape.count[0], height = shape.count[1];
        for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
             i < width * height * shape.count[2]; i += gridDim.x * blockDim.x) {
            const uint32_t x = i % width, y = i / width % height, z = i / width / height;
            const real cell =
                from[shape.from_start + x + y * shape.from_stride[1] + z * shape.from_stride[2]];
            to[shape.to_start + x * shape.to_stride[0] + y * shape.to_stride[1] +
               z * shape.to_stride[2]] = shape.negates ? -cell : cell;
        }
    }
}

void incr_grid_cuda_copy(const incr_cuda_copies *copies, size_t cell_bytes, cudaStream_t stream)
{
    dim3 blocks(1, copies->count);
    for (int i = 0; i < copies->count; i++)
        blocks.x = incr_groups_for(&copies->shapes[i], blocks.x);
    if (cell_bytes == sizeof(float))
        copy_regions<float><<<blocks, INCR_GROUP_ITEMS, 0, stream>>>(*copies);
    else
        copy_regions<double><<<blocks, INCR_GROUP_ITEMS, 0, stream>>>(*copies);
}

template <typename real> static __device__ real combine(incr_grid_reduction how, real a, real b)
{
    if (how == INCR_GRID_SUM || isnan(a) || isnan(b))
        return a + b;
    if (how == INCR_GRID_L2_NORM)
        return hypot(a, b);
    return how == INCR_GRID_MIN ? fmin(a, b) : fmax(a, b);
}

/* A block takes whole rows. */
template <typename real> static __global__ void reduce_rows(const incr_cuda_reduction job)
{
    __shared__ real results[INCR_GROUP_ITEMS];
    const incr_grid_reduction how = job.reduction;
    const real *cells = static_cast<const real *>(job.cells);
    const real *previous = static_cast<const real *>(job.previous);
    const unsigned item = threadIdx.x, height = job.box.count[1];
    real result = how == INCR_GRID_MIN ? INFINITY : how == INCR_GRID_MAX ? -INFINITY : 0;
    for (unsigned row = blockIdx.x; row < height * job.box.count[2]; row += gridDim.x) {
        const int64_t start =
            job.box.start + row % height * job.box.stride[1] + row / height * job.box.stride[2];
        for (int64_t i = start + item; i < start + job.box.count[0]; i += INCR_GROUP_ITEMS)
            result = combine<real>(how, result, previous ? fabs(cells[i] - previous[i]) : cells[i]);
    }
    results[item] = result;
    for (unsigned gap = INCR_GROUP_ITEMS / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (item < gap)
            results[item] = combine(how, results[item], results[item + gap]);
    }
    if (item == 0)
        static_cast<real *>(job.partials)[blockIdx.x] = results[0];
}

void incr_grid_cuda_reduce(const incr_cuda_reduction *job, size_t cell_bytes, cudaStream_t stream)
{
    if (cell_bytes == sizeof(float))
        reduce_rows<float><<<job->groups, INCR_GROUP_ITEMS, 0, stream>>>(*job);
    else
        reduce_rows<double><<<job->groups, INCR_GROUP_ITEMS, 0, stream>>>(*job);
}
