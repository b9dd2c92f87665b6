/* The CPU's stencil. simd_variants.h makes a copy for each precision and instruction set. */
SIMD_FUNCTION void VARIANT(sweep)(const void *in, void *out, const struct incr_grid_box *box,
                                  const void *arg)
{
    (void)arg;
    const int64_t width = box->count[0], pitch = box->stride[1];
    for (int64_t y = 0; y < box->count[1]; y++) {
        const REAL *restrict row = (const REAL *)in + box->start + y * pitch;
        REAL *restrict next = (REAL *)out + box->start + y * pitch;
#pragma omp simd
        for (int64_t x = 0; x < width; x++)
            next[x] = (REAL)0.25 * (row[x - pitch] + row[x + pitch] + row[x - 1] + row[x + 1]);
    }
}
