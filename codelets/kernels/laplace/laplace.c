#include "codelets/kernels/laplace/laplace.h"

#define SIMD_BODY "codelets/kernels/laplace/sweep.h"
#include "codelets/kernels/simd_variants.h"

enum {
    ROWS_PER_ITEM = 4 /* as in laplace.cl */
};

static const char source[] = {
#include "codelets/kernels/laplace/laplace.cl.inc"
};

struct incr_grid_spec incr_laplace_stencil(bool single_precision)
{
    static incr_grid_stencil *const sweeps[][2] = INCR_SIMD_TABLE(sweep);
    return (struct incr_grid_spec){
        .name = "jacobi",
        .halo = 1,
        .single_precision = single_precision,
        .cpu = sweeps[incr_simd_best()][single_precision],
        .source = source,
        .rows_per_item = ROWS_PER_ITEM,
        .fields = {{.name = "potential"}},
    };
}
