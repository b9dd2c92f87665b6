/* The body of cpu.c, compiled once for each instruction set and precision. */
#define COMPLEX struct VARIANT(complex)

COMPLEX
{
    VECTOR x;
    VECTOR y;
};

SIMD_FUNCTION COMPLEX VARIANT(advance)(COMPLEX z, VECTOR cx, VECTOR cy)
{
    return (COMPLEX){MULTIPLY_ADD(z.x, z.x, MULTIPLY_ADD(-z.y, z.y, cx)),
                     MULTIPLY_ADD(z.x + z.x, z.y, cy)};
}

/* False also for the infinities and NaNs that an escaped orbit soon reaches. */
SIMD_FUNCTION MASK VARIANT(is_bounded)(COMPLEX z)
{
    return MULTIPLY_ADD(z.x, z.x, MULTIPLY_ADD(z.y, z.y, SPLAT(-4))) <= 0;
}

SIMD_FUNCTION bool VARIANT(any)(MASK mask)
{
    INTEGER any = 0;
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++)
        any |= mask[lane];
    return any != 0;
}

/* Leaps until every lane has escaped or reached the limit. Leaves in `safe` and `counts` where
 * each lane last stood within bounds. */
SIMD_FUNCTION void VARIANT(leap)(const VECTOR cx[BATCH_VECTORS], VECTOR cy, uint32_t max_iterations,
                                 COMPLEX safe[BATCH_VECTORS], MASK counts[BATCH_VECTORS])
{
    COMPLEX z[BATCH_VECTORS] = {0};
    for (uint32_t leaps = max_iterations / LEAP_STEPS; leaps > 0; leaps--) {
        for (size_t step = 0; step < LEAP_STEPS; step++) {
#pragma GCC unroll 4
            for (size_t v = 0; v < BATCH_VECTORS; v++)
                z[v] = VARIANT(advance)(z[v], cx[v], cy);
        }
        MASK any_bounded = {0};
#pragma GCC unroll 4
        for (size_t v = 0; v < BATCH_VECTORS; v++) {
            const MASK is_bounded = VARIANT(is_bounded)(z[v]);
            safe[v].x = SELECT(is_bounded, z[v].x, safe[v].x);
            safe[v].y = SELECT(is_bounded, z[v].y, safe[v].y);
            counts[v] += is_bounded & LEAP_STEPS;
            any_bounded |= is_bounded;
        }
        if (!VARIANT(any)(any_bounded))
            return;
    }
}

SIMD_FUNCTION void VARIANT(count_batch)(const VECTOR cx[BATCH_VECTORS], VECTOR cy,
                                        uint32_t max_iterations, MASK counts[BATCH_VECTORS])
{
    COMPLEX z[BATCH_VECTORS] = {0};
    VARIANT(leap)(cx, cy, max_iterations, z, counts);
    for (size_t step = 0; step < LEAP_STEPS; step++) {
#pragma GCC unroll 4
        for (size_t v = 0; v < BATCH_VECTORS; v++) {
            z[v] = VARIANT(advance)(z[v], cx[v], cy);
            counts[v] -= VARIANT(is_bounded)(z[v]) & (counts[v] < (INTEGER)max_iterations);
        }
    }
}

SIMD_FUNCTION void VARIANT(fill_row)(const struct incr_mandelbrot_tile *tile, uint32_t row,
                                     uint32_t *counts)
{
    const REAL *view = (const REAL *)&tile->view;
    const VECTOR cy =
        MULTIPLY_ADD(SPLAT(row), SPLAT(view[INCR_VIEW_STEP_Y]), SPLAT(view[INCR_VIEW_TOP]));
    VECTOR lanes = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = (REAL)lane;

    for (size_t first = 0; first < tile->width; first += BATCH_VECTORS * LANES) {
        VECTOR cx[BATCH_VECTORS];
        MASK batch[BATCH_VECTORS] = {0};
        for (size_t v = 0; v < BATCH_VECTORS; v++) {
            const size_t column = first + v * LANES;
            cx[v] = MULTIPLY_ADD(SPLAT(column) + lanes, SPLAT(view[INCR_VIEW_STEP_X]),
                                 SPLAT(view[INCR_VIEW_LEFT]));
        }
        VARIANT(count_batch)(cx, cy, tile->max_iterations, batch);
        for (size_t i = 0; i < BATCH_VECTORS * LANES && first + i < tile->width; i++)
            counts[first + i] = (uint32_t)batch[i / LANES][i % LANES];
    }
}

SIMD_FUNCTION void VARIANT(fill_tile)(const struct incr_mandelbrot_tile *tile, uint32_t *counts)
{
    for (uint32_t row = 0; row < tile->rows; row++)
        VARIANT(fill_row)(tile, tile->first_row + row, counts + (size_t)row * tile->width);
}

#undef COMPLEX
