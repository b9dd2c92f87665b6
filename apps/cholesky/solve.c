#include "apps/cholesky/solve.h"

#include "apps/common/error.h"

#include <cblas.h>
#include <math.h>
#include <sys/param.h>

/* Each thread reads all of L, so it should have enough right sides to be worth that. */
enum {
    SIDES_PER_STRIP = 64
};

/* Some of the right sides. Being stored by rows, they see each tile of L as its transpose. */
struct strip {
    const struct matrix *factor;
    const struct right_sides *sides;
    size_t first, count;
};

static void *block(const struct strip *strip, size_t tile_row)
{
    const size_t index = tile_row * strip->factor->tile * strip->sides->count + strip->first;
    return (char *)strip->sides->values + index * matrix_value_bytes(strip->factor);
}

/* Divides block k by its diagonal tile of L, going forward, or else of L'. */
static void divide(const struct strip *strip, size_t k, bool forward)
{
    const enum CBLAS_TRANSPOSE transpose = forward ? CblasTrans : CblasNoTrans;
    const int side = (int)matrix_tile_side(strip->factor, k), count = (int)strip->count;
    const int stride = (int)strip->sides->count;
    const void *tile = matrix_tile(strip->factor, k, k);
    if (strip->factor->single_precision)
        cblas_strsm(CblasRowMajor, CblasLeft, CblasUpper, transpose, CblasNonUnit, side, count, 1,
                    tile, side, block(strip, k), stride);
    else
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, transpose, CblasNonUnit, side, count, 1,
                    tile, side, block(strip, k), stride);
}

/* Takes the solved block k out of block i: through L below it, through L' above it. */
static void eliminate(const struct strip *strip, size_t i, size_t k)
{
    const struct matrix *factor = strip->factor;
    const enum CBLAS_TRANSPOSE transpose = i > k ? CblasTrans : CblasNoTrans;
    const int rows = (int)matrix_tile_side(factor, i), depth = (int)matrix_tile_side(factor, k);
    const int count = (int)strip->count, stride = (int)strip->sides->count;
    const void *tile = i > k ? matrix_tile(factor, i, k) : matrix_tile(factor, k, i);
    const int tile_stride = i > k ? rows : depth;
    if (factor->single_precision)
        cblas_sgemm(CblasRowMajor, transpose, CblasNoTrans, rows, count, depth, -1, tile,
                    tile_stride, block(strip, k), stride, 1, block(strip, i), stride);
    else
        cblas_dgemm(CblasRowMajor, transpose, CblasNoTrans, rows, count, depth, -1, tile,
                    tile_stride, block(strip, k), stride, 1, block(strip, i), stride);
}

static void solve_strip(struct strip strip)
{
    const size_t tile_count = strip.factor->tile_count;
    for (size_t k = 0; k < tile_count; k++) {
        divide(&strip, k, true);
        for (size_t i = k + 1; i < tile_count; i++)
            eliminate(&strip, i, k);
    }
    for (size_t k = tile_count; k-- > 0;) {
        divide(&strip, k, false);
        for (size_t i = 0; i < k; i++)
            eliminate(&strip, i, k);
    }
}

void solve(const struct matrix *factor, struct right_sides *sides)
{
#pragma omp parallel for schedule(dynamic) if (sides->count > SIDES_PER_STRIP)
    for (size_t first = 0; first < sides->count; first += SIDES_PER_STRIP)
        solve_strip(
            (struct strip){factor, sides, first, MIN(sides->count - first, SIDES_PER_STRIP)});
    for (size_t i = 0; i < sides->rows * sides->count; i++)
        if (!isfinite(incr_real_get(sides->values, sides->single_precision, i)))
            incr_fail("the solution for right side %zu overflows; scale the system",
                      i % sides->count + 1);
}
