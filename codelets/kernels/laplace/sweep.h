/* The CPU's stencils. simd_variants.h makes a copy for each precision and instruction set. */
#define EACH_CELL(update)                                                                          \
    for (int64_t y = 0, width = box->count[0], pitch = box->stride[1]; y < box->count[1]; y++) {   \
        const REAL *restrict row = (const REAL *)in + box->start + y * pitch;                      \
        REAL *restrict next = (REAL *)out + box->start + y * pitch;                                \
        _Pragma("omp simd") for (int64_t x = 0; x < width; x++)                                    \
        {                                                                                          \
            const REAL mean =                                                                      \
                (REAL)0.25 * (row[x - pitch] + row[x + pitch] + row[x - 1] + row[x + 1]);          \
            next[x] = (update);                                                                    \
        }                                                                                          \
    }

SIMD_FUNCTION void VARIANT(jacobi)(const void *in, void *out, const struct incr_grid_box *box,
                                   const void *arg)
{
    (void)arg;
    EACH_CELL(mean)
}

SIMD_FUNCTION void VARIANT(chebyshev)(const void *in, void *out, const struct incr_grid_box *box,
                                      const void *arg)
{
    const REAL weight = *(const REAL *)arg;
    EACH_CELL(next[x] + weight * (mean - next[x]))
}

#undef EACH_CELL
