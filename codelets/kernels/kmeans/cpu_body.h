/* The body of cpu.c, compiled once for each instruction set and precision. */
#define PANEL_WIDTH (INCR_KMEANS_PANEL_BYTES / sizeof(REAL))

/* In each lane, the best of the centres that have passed through it. */
struct VARIANT(best) {
    VECTOR score;
    MASK first_centre; /* of the vector that it came in */
};

/* Scores a strip of points against the next vectors of centres, and keeps the better ones. It is
 * inlined so that `is_direct` is a constant in its loop. */
SIMD_FUNCTION __attribute__((always_inline)) void
VARIANT(score_strip)(const REAL *const points[STRIP_POINTS], const REAL *panels, size_t dimensions,
                     size_t first_centre, bool is_direct, struct VARIANT(best) * best,
                     struct lookahead *ahead)
{
    const REAL *columns[STRIP_VECTORS];
    VECTOR scores[STRIP_POINTS][STRIP_VECTORS];
#pragma GCC unroll 2
    for (size_t v = 0; v < STRIP_VECTORS; v++) {
        const size_t c = first_centre + v * LANES;
        columns[v] = panels + c / PANEL_WIDTH * PANEL_WIDTH * (dimensions + 1) + c % PANEL_WIDTH;
#pragma GCC unroll 6
        for (size_t p = 0; p < STRIP_POINTS; p++)
            scores[p][v] = LOAD(columns[v]);
    }
    for (size_t j = 0; j < dimensions; j++) {
        __builtin_prefetch((const void *)ahead->address);
        ahead->address += ahead->step_bytes;
#pragma GCC unroll 6
        for (size_t p = 0; p < STRIP_POINTS; p++) {
#pragma GCC unroll 2
            for (size_t v = 0; v < STRIP_VECTORS; v++) {
                const VECTOR x = SPLAT(points[p][j]), c = LOAD(columns[v] + (j + 1) * PANEL_WIDTH);
                scores[p][v] = is_direct ? MULTIPLY_ADD(x + c, x + c, scores[p][v])
                                         : MULTIPLY_ADD(x, c, scores[p][v]);
            }
        }
    }
#pragma GCC unroll 6
    for (size_t p = 0; p < STRIP_POINTS; p++) {
#pragma GCC unroll 2
        for (size_t v = 0; v < STRIP_VECTORS; v++) {
            const MASK is_better = scores[p][v] < best[p].score;
            const MASK centre = (MASK){0} + (INTEGER)(first_centre + v * LANES);
            best[p].score = SELECT(is_better, scores[p][v], best[p].score);
            best[p].first_centre = SELECT(is_better, centre, best[p].first_centre);
        }
    }
}

/* Of equally near centres, the first wins. */
SIMD_FUNCTION int32_t VARIANT(nearest)(const struct VARIANT(best) * best)
{
    REAL lowest = best->score[0];
    MASK lanes = {0};
#pragma GCC unroll 16
    for (size_t lane = 1; lane < LANES; lane++) {
        lowest = best->score[lane] < lowest ? best->score[lane] : lowest;
        lanes[lane] = (INTEGER)lane;
    }
    const MASK is_lowest = best->score == SPLAT(lowest);
    const MASK centres = SELECT(is_lowest, best->first_centre + lanes, (MASK){0} + INT32_MAX);
    INTEGER first = centres[0];
#pragma GCC unroll 16
    for (size_t lane = 1; lane < LANES; lane++)
        first = centres[lane] < first ? centres[lane] : first;
    return (int32_t)first;
}

/* Adds a point to a cluster's row of the totals if `sign` is 1, or takes it away if it is -1. */
SIMD_FUNCTION void VARIANT(add_point)(const struct incr_kmeans_shape *shape,
                                      const REAL *restrict point, int sign, int64_t *restrict row)
{
    const size_t dimensions = shape->dimensions;
    const double limb = (double)(INT64_C(1) << shape->limb_bits);
#pragma omp simd
    for (size_t j = 0; j < dimensions; j++) {
        const double scaled = point[j] * (sign * limb);
        const double high = scaled + ROUNDER;
        const double low = (scaled - (high - ROUNDER)) * limb + ROUNDER;
        row[j] += rounded_integer(high);
        row[dimensions + j] += rounded_integer(low);
    }
    row[2 * dimensions] += sign;
}

SIMD_FUNCTION void VARIANT(relabel)(const struct incr_kmeans_shape *shape,
                                    const struct incr_kmeans_tile *tile, size_t index,
                                    int32_t label)
{
    const int32_t old_label = tile->labels[index];
    if (label == old_label)
        return;
    const REAL *point = (const REAL *)tile->points + index * shape->dimensions;
    const size_t row_length = incr_kmeans_row_length(shape);
    if (old_label != INCR_KMEANS_NO_LABEL)
        VARIANT(add_point)(shape, point, -1, tile->totals + (size_t)old_label * row_length);
    VARIANT(add_point)(shape, point, 1, tile->totals + (size_t)label * row_length);
    tile->totals[shape->clusters * row_length]++;
    tile->labels[index] = label;
}

SIMD_FUNCTION void VARIANT(step_block)(const struct incr_kmeans_shape *shape,
                                       const struct incr_kmeans_tile *tile, size_t first,
                                       size_t count)
{
    const size_t dimensions = shape->dimensions;
    const REAL *points[BLOCK_POINTS];
    struct VARIANT(best) best[BLOCK_POINTS];
    for (size_t p = 0; p < BLOCK_POINTS; p++) {
        /* A short block is filled up with its first point. */
        points[p] = (const REAL *)tile->points + (first + (p < count ? p : 0)) * dimensions;
        best[p] = (struct VARIANT(best)){.score = SPLAT(INFINITY)};
    }
    const REAL *panels = (const REAL *)tile->model + PANEL_WIDTH;
    const size_t passes = (shape->clusters - 1) / (STRIP_VECTORS * LANES) + 1;
    struct lookahead ahead = {(uintptr_t)(points[0] + count * dimensions),
                              (STRIP_POINTS * sizeof(REAL) - 1) / passes + 1};
    const bool is_direct = ((const REAL *)tile->model)[1] != 0;
    for (size_t c = 0; c < shape->clusters; c += STRIP_VECTORS * LANES) {
        for (size_t p = 0; p < count; p += STRIP_POINTS) {
            if (is_direct)
                VARIANT(score_strip)(points + p, panels, dimensions, c, true, best + p, &ahead);
            else
                VARIANT(score_strip)(points + p, panels, dimensions, c, false, best + p, &ahead);
        }
    }
    for (size_t p = 0; p < count; p++)
        VARIANT(relabel)(shape, tile, first + p, VARIANT(nearest)(&best[p]));
}

SIMD_FUNCTION void VARIANT(step)(const struct incr_kmeans_shape *shape,
                                 const struct incr_kmeans_tile *tile)
{
    const bool has_ended = *(const REAL *)tile->model != 0;
    for (size_t first = 0; !has_ended && first < shape->points; first += BLOCK_POINTS) {
        const size_t left = shape->points - first;
        VARIANT(step_block)(shape, tile, first, left < BLOCK_POINTS ? left : BLOCK_POINTS);
    }
}

#undef PANEL_WIDTH
