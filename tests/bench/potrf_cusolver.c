/* Usage: potrf-cusolver ORDER
 * What incr-cholesky is held against on CUDA: copies a matrix of doubles from pinned memory to the
 * GPU, factorises it in one call of cuSOLVER, and copies it back. Prints the best of three. */
#include "apps/common/clock.h"
#include "apps/common/error.h"
#include "apps/common/number.h"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    REPEATS = 3,
    MAX_ORDER = 46340, /* cuSOLVER counts the values in an int */
    HUGE_PAGE_BYTES = 2 << 20
};

struct problem {
    int order, work_values;
    size_t size_bytes;
    double *host, *device, *work_space;
    int *bad_pivot;
    cusolverDnHandle_t solver;
};

static void require(int status, const char *what)
{
    if (status != 0)
        incr_fail("%s failed with status %d", what, status);
}

static struct problem prepare(int order)
{
    struct problem p = {.order = order, .size_bytes = sizeof(double) * order * order};
    require(posix_memalign((void **)&p.host, HUGE_PAGE_BYTES, p.size_bytes), "allocating");
    madvise(p.host, p.size_bytes, MADV_HUGEPAGE);
    require(cudaHostRegister(p.host, p.size_bytes, cudaHostRegisterDefault), "pinning");
    require(cudaMalloc((void **)&p.device, p.size_bytes), "allocating on the GPU");
    require(cusolverDnCreate(&p.solver), "starting cuSOLVER");
    require(cusolverDnDpotrf_bufferSize(p.solver, CUBLAS_FILL_MODE_LOWER, order, p.device, order,
                                        &p.work_values),
            "sizing the work space");
    require(cudaMalloc((void **)&p.work_space, sizeof(double) * p.work_values), "allocating");
    require(cudaMalloc((void **)&p.bad_pivot, sizeof *p.bad_pivot), "allocating");
    return p;
}

/* The diagonal outweighs the rest of its row. */
static void fill(const struct problem *p)
{
    const size_t order = (size_t)p->order;
    for (size_t column = 0; column < order; column++)
        for (size_t row = column; row < order; row++)
            p->host[column * order + row] =
                row == column ? (double)order : 1e-3 * (double)((row * 31 + column * 17) % 997);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        incr_fail_usage("give the matrix's order");
    const struct problem p = prepare((int)incr_parse_count("ORDER", argv[1], 1, MAX_ORDER));
    double whole_s = INFINITY, potrf_s = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        int bad_pivot = 0;
        fill(&p);
        const double start_s = incr_now_s();
        require(cudaMemcpy(p.device, p.host, p.size_bytes, cudaMemcpyHostToDevice), "copying");
        const double copied_s = incr_now_s();
        require(cusolverDnDpotrf(p.solver, CUBLAS_FILL_MODE_LOWER, p.order, p.device, p.order,
                                 p.work_space, p.work_values, p.bad_pivot),
                "potrf");
        require(cudaMemcpy(&bad_pivot, p.bad_pivot, sizeof bad_pivot, cudaMemcpyDeviceToHost),
                "potrf");
        require(bad_pivot, "the factorisation");
        potrf_s = fmin(potrf_s, incr_now_s() - copied_s);
        require(cudaMemcpy(p.host, p.device, p.size_bytes, cudaMemcpyDeviceToHost), "copying");
        whole_s = fmin(whole_s, incr_now_s() - start_s);
    }
    printf("{\"seconds\": %.4f, \"potrf_seconds\": %.4f}\n", whole_s, potrf_s);
    return EXIT_SUCCESS;
}
