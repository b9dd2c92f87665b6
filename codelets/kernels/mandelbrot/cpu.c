/* Mandelbrot on a CPU. */
#include "codelets/kernels/mandelbrot/mandelbrot.h"

enum {
    /* Independent vectors in flight, to hide the latency of each one's chain of operations. */
    BATCH_VECTORS = 4,
    /* Steps between tests for escape. The last leap is taken back and walked step by step. */
    LEAP_STEPS = 16,
};

#define SIMD_BODY "codelets/kernels/mandelbrot/cpu_body.h"
#include "codelets/kernels/simd_variants.h"

void incr_mandelbrot_cpu(enum incr_simd simd, const struct incr_mandelbrot_tile *tile,
                         uint32_t *counts)
{
    static void (*const fills[][2])(const struct incr_mandelbrot_tile *, uint32_t *) =
        INCR_SIMD_TABLE(fill_tile);
    fills[simd][tile->is_single != 0](tile, counts);
}
