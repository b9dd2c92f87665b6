#include "codelets/kernels/cholesky/cuda.h"

#include "codelets/kernels/cholesky/tile.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <error.h>

/* Workers that share a device run at once, so each has its own. */
struct libraries {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    void *work_space;
    int work_values;
    int *bad_pivot; /* on the device */
};

typedef void kernel(const struct libraries *own, const struct incr_tile *tiles,
                    cudaStream_t stream);

static struct incr_cholesky_tiling expected;
static struct libraries by_worker[STARPU_NMAXWORKERS];

static const float FLOAT_ONE = 1, FLOAT_MINUS_ONE = -1;
static const double ONE = 1, MINUS_ONE = -1;
static const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;

/* In CUDA and both libraries, success is 0. */
static void require(int status, const char *what)
{
    if (status != 0)
        error(EXIT_FAILURE, 0, "%s failed with status %d; STARPU_NCUDA=0 runs without CUDA", what,
              status);
}

static void potrf(const struct libraries *own, const struct incr_tile *tiles, cudaStream_t stream)
{
    const struct incr_tile a = tiles[0];
    require(cusolverDnSetStream(own->solver, stream), "cuSOLVER");
    require(a.single_precision
                ? cusolverDnSpotrf(own->solver, LOWER, a.rows, a.values, a.stride, own->work_space,
                                   own->work_values, own->bad_pivot)
                : cusolverDnDpotrf(own->solver, LOWER, a.rows, a.values, a.stride, own->work_space,
                                   own->work_values, own->bad_pivot),
            "cuSOLVER's potrf");
    incr_mark_bad_pivot(a.values, a.stride, a.single_precision, own->bad_pivot, stream);
}

static cublasHandle_t blas_on(const struct libraries *own, cudaStream_t stream)
{
    require(cublasSetStream(own->blas, stream), "cuBLAS");
    return own->blas;
}

static void trsm(const struct libraries *own, const struct incr_tile *tiles, cudaStream_t stream)
{
    const struct incr_tile l = tiles[0], b = tiles[1];
    cublasHandle_t blas = blas_on(own, stream);
    require(b.single_precision
                ? cublasStrsm(blas, CUBLAS_SIDE_RIGHT, LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT,
                              b.rows, b.columns, &FLOAT_ONE, l.values, l.stride, b.values, b.stride)
                : cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT,
                              b.rows, b.columns, &ONE, l.values, l.stride, b.values, b.stride),
            "cuBLAS's trsm");
}

static void syrk(const struct libraries *own, const struct incr_tile *tiles, cudaStream_t stream)
{
    const struct incr_tile a = tiles[0], c = tiles[1];
    cublasHandle_t blas = blas_on(own, stream);
    require(c.single_precision
                ? cublasSsyrk(blas, LOWER, CUBLAS_OP_N, c.rows, a.columns, &FLOAT_MINUS_ONE,
                              a.values, a.stride, &FLOAT_ONE, c.values, c.stride)
                : cublasDsyrk(blas, LOWER, CUBLAS_OP_N, c.rows, a.columns, &MINUS_ONE, a.values,
                              a.stride, &ONE, c.values, c.stride),
            "cuBLAS's syrk");
}

static void gemm(const struct libraries *own, const struct incr_tile *tiles, cudaStream_t stream)
{
    const struct incr_tile a = tiles[0], b = tiles[1], c = tiles[2];
    cublasHandle_t blas = blas_on(own, stream);
    require(c.single_precision ? cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.columns,
                                             a.columns, &FLOAT_MINUS_ONE, a.values, a.stride,
                                             b.values, b.stride, &FLOAT_ONE, c.values, c.stride)
                               : cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.columns,
                                             a.columns, &MINUS_ONE, a.values, a.stride, b.values,
                                             b.stride, &ONE, c.values, c.stride),
            "cuBLAS's gemm");
}

static void run(kernel *launch, void *buffers[], int count, cudaStream_t stream)
{
    struct incr_tile tiles[3];
    for (int i = 0; i < count; i++)
        tiles[i] = incr_tile_of(buffers[i]);
    launch(&by_worker[starpu_worker_get_id()], tiles, stream);
}

static void run_potrf(void *buffers[], void *arg, cudaStream_t stream)
{
    (void)arg;
    run(potrf, buffers, 1, stream);
}

static void run_trsm(void *buffers[], void *arg, cudaStream_t stream)
{
    (void)arg;
    run(trsm, buffers, 2, stream);
}

static void run_syrk(void *buffers[], void *arg, cudaStream_t stream)
{
    (void)arg;
    run(syrk, buffers, 2, stream);
}

static void run_gemm(void *buffers[], void *arg, cudaStream_t stream)
{
    (void)arg;
    run(gemm, buffers, 3, stream);
}

static size_t value_bytes(void)
{
    return expected.single_precision ? sizeof(float) : sizeof(double);
}

static int count_work_values(cusolverDnHandle_t solver, size_t side)
{
    const int n = (int)side;
    int count = 0;
    require(expected.single_precision
                ? cusolverDnSpotrf_bufferSize(solver, LOWER, n, NULL, n, &count)
                : cusolverDnDpotrf_bufferSize(solver, LOWER, n, NULL, n, &count),
            "sizing cuSOLVER's work space");
    return count;
}

static void start(struct libraries *own)
{
    require(cublasCreate(&own->blas), "starting cuBLAS");
    require(cusolverDnCreate(&own->solver), "starting cuSOLVER");
    own->work_values = STARPU_MAX(count_work_values(own->solver, expected.tile),
                                  count_work_values(own->solver, expected.last_tile));
    require(cudaMalloc(&own->work_space, (size_t)own->work_values * value_bytes()),
            "allocating cuSOLVER's work space");
    require(cudaMalloc((void **)&own->bad_pivot, sizeof *own->bad_pivot), "allocating on the GPU");
}

/* The libraries choose kernels by shape, and load each at its first use, which takes longer than
 * a task. `zeros` has room for two tiles. */
static void load_kernels(const struct libraries *own, char *zeros, size_t rows, cudaStream_t stream)
{
    const int m = (int)rows, n = (int)expected.tile;
    const struct incr_tile square = {.values = zeros,
                                     .rows = n,
                                     .columns = n,
                                     .stride = n,
                                     .single_precision = expected.single_precision};
    struct incr_tile read = square, written = square;
    read.rows = read.stride = written.rows = written.stride = m;
    written.values = zeros + expected.tile * expected.tile * value_bytes();
    if (expected.tile_count > 2)
        gemm(own, (struct incr_tile[]){read, square, written}, stream);
    if (expected.tile_count > 1)
        trsm(own, (struct incr_tile[]){square, written}, stream);
    written.columns = m;
    if (expected.tile_count > 1)
        syrk(own, (struct incr_tile[]){read, written}, stream);
    potrf(own, &written, stream);
}

static void warm_up(cudaStream_t stream)
{
    const size_t size_bytes = 2 * expected.tile * expected.tile * value_bytes();
    void *zeros = NULL;
    int device = 0;
    require(cudaGetDevice(&device), "finding the GPU");
    require(cudaMalloc(&zeros, size_bytes), "allocating two tiles on the GPU");
    cudaMemsetAsync(zeros, 0, size_bytes, stream);
    for (int i = 0; i < (int)starpu_cuda_worker_get_count(); i++) {
        const int worker = starpu_worker_get_by_type(STARPU_CUDA_WORKER, i);
        if (starpu_worker_get_devid(worker) != device)
            continue;
        start(&by_worker[worker]);
        load_kernels(&by_worker[worker], zeros, expected.tile, stream);
        if (expected.last_tile != expected.tile)
            load_kernels(&by_worker[worker], zeros, expected.last_tile, stream);
    }
    cudaStreamSynchronize(stream);
    cudaFree(zeros);
}

void incr_cholesky_add_cuda(struct incr_codelet_spec specs[INCR_CHOLESKY_KERNELS],
                            const struct incr_cholesky_tiling *tiling)
{
    expected = *tiling;
    specs[INCR_POTRF].cuda = run_potrf;
    specs[INCR_TRSM].cuda = run_trsm;
    specs[INCR_SYRK].cuda = run_syrk;
    specs[INCR_GEMM].cuda = run_gemm;
    /* It serves all four: every tiling has this codelet, and it is made first. */
    specs[INCR_POTRF].cuda_warm_up = warm_up;
}

void incr_cholesky_release_cuda(void)
{
    for (int worker = 0; worker < STARPU_NMAXWORKERS; worker++) {
        struct libraries *own = &by_worker[worker];
        if (!own->blas)
            continue;
        cudaSetDevice(starpu_worker_get_devid(worker));
        cublasDestroy(own->blas);
        cusolverDnDestroy(own->solver);
        cudaFree(own->work_space);
        cudaFree(own->bad_pivot);
        *own = (struct libraries){0};
    }
}
