#include "codelets/kernels/cholesky/cpu.h"

#include "codelets/kernels/cholesky/tile.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

void incr_cholesky_cpu_prepare(void)
{
    openblas_set_num_threads(1);
}

void incr_potrf_cpu(void *buffers[], void *arg)
{
    (void)arg;
    const struct incr_tile a = incr_tile_of(buffers[0]);
    const lapack_int bad_pivot =
        a.single_precision ? LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.values, a.stride)
                           : LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.values, a.stride);
    if (bad_pivot <= 0)
        return;
    const size_t index = (size_t)(bad_pivot - 1) * ((size_t)a.stride + 1);
    if (a.single_precision)
        ((float *)a.values)[index] = NAN;
    else
        ((double *)a.values)[index] = NAN;
}

void incr_trsm_cpu(void *buffers[], void *arg)
{
    (void)arg;
    const struct incr_tile l = incr_tile_of(buffers[0]), b = incr_tile_of(buffers[1]);
    if (b.single_precision)
        cblas_strsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows,
                    b.columns, 1, l.values, l.stride, b.values, b.stride);
    else
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows,
                    b.columns, 1, l.values, l.stride, b.values, b.stride);
}

void incr_syrk_cpu(void *buffers[], void *arg)
{
    (void)arg;
    const struct incr_tile a = incr_tile_of(buffers[0]), c = incr_tile_of(buffers[1]);
    if (c.single_precision)
        cblas_ssyrk(CblasColMajor, CblasLower, CblasNoTrans, c.rows, a.columns, -1, a.values,
                    a.stride, 1, c.values, c.stride);
    else
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, c.rows, a.columns, -1, a.values,
                    a.stride, 1, c.values, c.stride);
}

void incr_gemm_cpu(void *buffers[], void *arg)
{
    (void)arg;
    const struct incr_tile a = incr_tile_of(buffers[0]), b = incr_tile_of(buffers[1]),
                           c = incr_tile_of(buffers[2]);
    if (c.single_precision)
        cblas_sgemm(CblasColMajor, CblasNoTrans, CblasTrans, c.rows, c.columns, a.columns, -1,
                    a.values, a.stride, b.values, b.stride, 1, c.values, c.stride);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, c.rows, c.columns, a.columns, -1,
                    a.values, a.stride, b.values, b.stride, 1, c.values, c.stride);
}
