/* The three loops of cg.c on a CUDA device. */
#include <starpu_incremental.h>

#include <cub/block/block_reduce.cuh>

enum {
    BLOCK = 256
};

/* Every thread of the block must call it. */
static __device__ void add_up(double *total, double value)
{
    __shared__ cub::BlockReduce<double, BLOCK>::TempStorage storage;
    value = cub::BlockReduce<double, BLOCK>(storage).Sum(value);
    if (threadIdx.x == 0)
        atomicAdd(total, value);
}

static __global__ void multiply(incr_piece piece, long band)
{
    const int *starts = (const int *)piece.arrays[0], *columns = (const int *)piece.arrays[1];
    const double *values = (const double *)piece.arrays[2], *p = (const double *)piece.arrays[3];
    const size_t i = blockIdx.x * (size_t)BLOCK + threadIdx.x;
    double sum = 0;
    if (i < piece.count) {
        for (int k = starts[i] - starts[0]; k < starts[i + 1] - starts[0]; k++)
            sum += values[k] * p[columns[k] + band - piece.first];
        ((double *)piece.arrays[4])[i] = sum;
        sum *= p[i + band];
    }
    add_up((double *)piece.arrays[5], sum);
}

static __global__ void advance(incr_piece piece, double alpha)
{
    const double *p = (const double *)piece.arrays[0], *q = (const double *)piece.arrays[1];
    double *x = (double *)piece.arrays[2], *r = (double *)piece.arrays[3], residual = 0;
    const size_t i = blockIdx.x * (size_t)BLOCK + threadIdx.x;
    if (i < piece.count) {
        x[i] += alpha * p[i];
        residual = r[i] -= alpha * q[i];
    }
    add_up((double *)piece.arrays[4], residual * residual);
}

static __global__ void turn(incr_piece piece, double beta)
{
    const double *r = (const double *)piece.arrays[0];
    double *p = (double *)piece.arrays[1];
    const size_t i = blockIdx.x * (size_t)BLOCK + threadIdx.x;
    if (i < piece.count)
        p[i] = r[i] + beta * p[i];
}

template <typename Arg>
static void launch(void (*kernel)(incr_piece, Arg), const incr_piece *piece, cudaStream_t stream)
{
    kernel<<<(piece->count + BLOCK - 1) / BLOCK, BLOCK, 0, stream>>>(*piece,
                                                                     *(const Arg *)piece->arg);
}

extern "C" void multiply_on_cuda(const incr_piece *piece, cudaStream_t stream)
{
    launch(multiply, piece, stream);
}

extern "C" void advance_on_cuda(const incr_piece *piece, cudaStream_t stream)
{
    launch(advance, piece, stream);
}

extern "C" void turn_on_cuda(const incr_piece *piece, cudaStream_t stream)
{
    launch(turn, piece, stream);
}
