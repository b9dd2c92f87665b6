#include "tests/bench/solver/direct.h"

#ifdef STARPU_USE_CUDA

typedef void launcher(const struct incr_piece *piece, incr_cuda_stream stream);
launcher multiply_on_cuda, advance_on_cuda, turn_on_cuda;

static cudaStream_t stream;
static void *arrays[ARRAYS], *sum;
static double *total;

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        STARPU_CUDA_REPORT_ERROR(error);
}

static void prepare(const struct problem *problem)
{
    (void)problem;
    starpu_cuda_set_device(
        starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_CUDA_WORKER, 0)));
    check(cudaStreamCreate(&stream));
    check(cudaMallocHost((void **)&total, sizeof *total));
}

static void open_device(const struct problem *problem)
{
    for (int i = 0; i < ARRAYS; i++) {
        check(cudaMalloc(&arrays[i], problem->bytes[i]));
        if (i != Q)
            check(cudaMemcpyAsync(arrays[i], problem->arrays[i], problem->bytes[i],
                                  cudaMemcpyHostToDevice, stream));
    }
    check(cudaMalloc(&sum, sizeof *total));
}

static double run(const struct problem *problem, enum step step, const void *arg)
{
    static launcher *const launchers[STEPS] = {multiply_on_cuda, advance_on_cuda, turn_on_cuda};
    struct incr_piece piece = {.count = problem->rows, .arg = arg};
    for (int i = 0; i < OPERANDS[step].count; i++)
        piece.arrays[i] = arrays[OPERANDS[step].of[i]];
    piece.arrays[OPERANDS[step].count] = sum;
    if (step == MULTIPLY)
        piece.arrays[P] = (double *)arrays[P] - problem->band;
    if (step != TURN)
        check(cudaMemsetAsync(sum, 0, sizeof *total, stream));
    launchers[step](&piece, stream);
    if (step == TURN)
        return 0;
    check(cudaMemcpyAsync(total, sum, sizeof *total, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return *total;
}

static void close_device(const struct problem *problem)
{
    check(cudaStreamSynchronize(stream));
    check(cudaMemcpy(problem->arrays[X], arrays[X], problem->bytes[X], cudaMemcpyDeviceToHost));
    for (int i = 0; i < ARRAYS; i++)
        check(cudaFree(arrays[i]));
    check(cudaFree(sum));
}

const struct backend cuda_backend = {prepare, open_device, run, close_device};

#endif
