#include "codelets/grid/kernels.h"

#include <math.h>

#define INCR_EVALUATE template <typename real> static __device__ real evaluate
#define INCR_LOCAL
#define INCR_GLOBAL
#include "codelets/grid/formula.cl"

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

template <typename real> static __device__ real combine(int how, real a, real b)
{
    if (how == INCR_GRID_SUM || isnan(a) || isnan(b))
        return a + b;
    if (how == INCR_GRID_L2_NORM)
        return hypot(a, b);
    return how == INCR_GRID_MIN ? fmin(a, b) : fmax(a, b);
}

/* A block takes whole rows. The code and the list are in shared memory, for the same reason. */
template <typename real> static __global__ void query_rows(const incr_cuda_query job)
{
    __shared__ real results[INCR_GROUP_ITEMS];
    __shared__ incr_code code;
    __shared__ const real *operands[INCR_FORMULA_OPERANDS];
    const int how = job.reduction;
    const unsigned item = threadIdx.x, width = job.box.count[0], height = job.box.count[1];
    real *answers = static_cast<real *>(job.answers);
    if (item == 0) {
        code = job.code;
#pragma unroll
        for (int i = 0; i < INCR_FORMULA_OPERANDS; i++)
            operands[i] = static_cast<const real *>(job.operands[i]);
    }
    __syncthreads();
    real result = how == INCR_GRID_MIN ? INFINITY : how == INCR_GRID_MAX ? -INFINITY : 0;
    for (unsigned row = blockIdx.x; row < height * job.box.count[2]; row += gridDim.x) {
        const unsigned y = row % height, z = row / height;
        for (unsigned x = item; x < width; x += INCR_GROUP_ITEMS) {
            const real value = evaluate<real>(
                code.bytes, reinterpret_cast<const real *>(&code.constants), operands,
                job.box.start + x + y * job.box.stride[1] + z * job.box.stride[2],
                job.box.first[0] + x, job.box.first[1] + y, job.box.first[2] + z);
            if (how == INCR_EACH_VALUE)
                answers[row * width + x] = value;
            else
                result = combine(how, result, value);
        }
    }
    results[item] = result;
    for (unsigned gap = INCR_GROUP_ITEMS / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (item < gap)
            results[item] = combine(how, results[item], results[item + gap]);
    }
    if (item == 0 && how != INCR_EACH_VALUE)
        answers[blockIdx.x] = results[0];
}

void incr_grid_cuda_query(const incr_cuda_query *job, size_t cell_bytes, cudaStream_t stream)
{
    if (cell_bytes == sizeof(float))
        query_rows<float><<<job->groups, INCR_GROUP_ITEMS, 0, stream>>>(*job);
    else
        query_rows<double><<<job->groups, INCR_GROUP_ITEMS, 0, stream>>>(*job);
}
