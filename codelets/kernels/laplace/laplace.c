#include "codelets/kernels/laplace/laplace.h"

#define SIMD_BODY "codelets/kernels/laplace/sweep.h"
#include "codelets/kernels/simd_variants.h"

enum {
    ROWS_PER_ITEM = 4 /* as in the kernels */
};

static const char jacobi_source[] = {
#include "codelets/kernels/laplace/laplace.cl.inc"
};

static const char chebyshev_source[] = {
#include "codelets/kernels/laplace/chebyshev.cl.inc"
};

struct incr_grid_spec incr_laplace_stencil(bool single_precision, bool is_chebyshev)
{
    static incr_grid_stencil *const jacobi[][2] = INCR_SIMD_TABLE(jacobi);
    static incr_grid_stencil *const chebyshev[][2] = INCR_SIMD_TABLE(chebyshev);
    static const double no_weight = 0;
    return (struct incr_grid_spec){
        .name = is_chebyshev ? "chebyshev" : "jacobi",
        .halo = 1,
        .axes_only = true,
        .single_precision = single_precision,
        .cpu = (is_chebyshev ? chebyshev : jacobi)[incr_simd_best()][single_precision],
        .source = is_chebyshev ? chebyshev_source : jacobi_source,
        .rows_per_item = ROWS_PER_ITEM,
        .arg = &no_weight,
        .arg_size = is_chebyshev * (single_precision ? sizeof(float) : sizeof(double)),
        .fields = {{"potential", is_chebyshev ? INCR_GRID_PREVIOUS : 0}},
    };
}
