#include "codelets/kernels/cholesky/cholesky.h"

#include "config.h"

#include "codelets/kernels/cholesky/clblast_gemm.h"
#include "codelets/kernels/cholesky/cpu.h"
#include "codelets/kernels/cholesky/cuda.h"
#include "codelets/kernels/cholesky/triangular.h"

int incr_cholesky_codelets_create(const struct incr_cholesky_tiling *tiling,
                                  struct starpu_codelet *codelets[INCR_CHOLESKY_KERNELS])
{
    const bool single = tiling->single_precision;
    struct incr_codelet_spec specs[INCR_CHOLESKY_KERNELS] = {
        [INCR_POTRF] = {.name = single ? "cholesky_spotrf" : "cholesky_dpotrf",
                        .modes = {STARPU_RW},
                        .cpu = incr_potrf_cpu},
        [INCR_TRSM] = {.name = single ? "cholesky_strsm" : "cholesky_dtrsm",
                       .modes = {STARPU_R, STARPU_RW},
                       .cpu = incr_trsm_cpu},
        [INCR_SYRK] = {.name = single ? "cholesky_ssyrk" : "cholesky_dsyrk",
                       .modes = {STARPU_R, STARPU_RW},
                       .cpu = incr_syrk_cpu},
        [INCR_GEMM] = {.name = single ? "cholesky_sgemm" : "cholesky_dgemm",
                       .modes = {STARPU_R, STARPU_R, STARPU_RW},
                       .cpu = incr_gemm_cpu},
    };
    incr_cholesky_cpu_prepare();
#ifdef STARPU_USE_OPENCL
    incr_triangular_add_opencl(specs, single);
    incr_gemm_add_opencl(&specs[INCR_GEMM], tiling);
#endif
#ifdef INCR_HAVE_CUSOLVER
    incr_cholesky_add_cuda(specs, tiling);
#endif

    /* Compiling is slow, so a codelet that no task will use is not made. */
    static const size_t least_tile_count[INCR_CHOLESKY_KERNELS] = {
        [INCR_POTRF] = 1, [INCR_TRSM] = 2, [INCR_SYRK] = 2, [INCR_GEMM] = 3};
    int status = 0;
    for (size_t i = 0; i < INCR_CHOLESKY_KERNELS; i++) {
        codelets[i] = NULL;
        specs[i].needs_fp64 = !single;
        if (status == 0 && tiling->tile_count >= least_tile_count[i])
            status = incr_codelet_create(&specs[i], &codelets[i]);
    }
#ifdef STARPU_USE_OPENCL
    if (codelets[INCR_GEMM])
        incr_gemm_leave_out_failed_devices(codelets[INCR_GEMM]);
#endif
    return status;
}

void incr_cholesky_codelets_destroy(struct starpu_codelet *codelets[INCR_CHOLESKY_KERNELS])
{
    for (size_t i = 0; i < INCR_CHOLESKY_KERNELS; i++)
        incr_codelet_destroy(codelets[i]);
#ifdef STARPU_USE_OPENCL
    incr_gemm_release_opencl();
#endif
#ifdef INCR_HAVE_CUSOLVER
    incr_cholesky_release_cuda();
#endif
}
