#include "apps/kmeans/points.h"

#include "apps/common/array_files.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/parallel.h"
#include "apps/common/progress.h"
#include "apps/common/random.h"
#include "apps/common/ranks.h"
#include "apps/common/runtime.h"
#include "apps/common/sort.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    VALUES_PER_READ = 1 << 18,
    /* The origin is the median of this many points, which outliers cannot drag away. */
    SAMPLE_POINTS = 101,
    GENERATED_BLOBS = 100,
};

/* Blobs overlap heavily, so that Lloyd's algorithm has many iterations of work. */
static const double BLOB_WIDTH = 3;
/* Beyond this ratio between the farthest and a typical coordinate, the totals' fixed point would
 * keep too few digits of the typical one. */
static const double MAX_SPREAD_RATIO = 1e15;

static size_t first_of_rank(size_t total, int rank)
{
    const size_t ranks = (size_t)incr_rank_count();
    const size_t blocks = (total - 1) / INCR_BLOCK_POINTS + 1;
    const size_t first = (blocks * (size_t)rank + ranks - 1) / ranks * INCR_BLOCK_POINTS;
    return first < total ? first : total;
}

struct incr_points incr_points_of_rank(size_t total, int rank)
{
    const size_t first = first_of_rank(total, rank);
    const size_t count = first_of_rank(total, rank + 1) - first;
    return (struct incr_points){.count = count, .first = first, .elsewhere = total - count};
}

static void set_coordinate(const struct incr_points *points, size_t point, size_t j, double value)
{
    incr_real_set(points->values, points->real_bytes == sizeof(float),
                  point * points->dimensions + j, value);
}

double incr_distance_squared(const struct incr_points *points, size_t point, const double *centre)
{
    const size_t dimensions = points->dimensions;
    double sum = 0;
    if (points->real_bytes == sizeof(float)) {
        const float *x = (const float *)points->values + point * dimensions;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (size_t j = 0; j < dimensions; j++)
            sum += (x[j] - centre[j]) * (x[j] - centre[j]);
    } else {
        const double *x = (const double *)points->values + point * dimensions;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (size_t j = 0; j < dimensions; j++)
            sum += (x[j] - centre[j]) * (x[j] - centre[j]);
    }
    return sum;
}

/* Sets the origin, which is made of the data's own values so that whole numbers stay exact.
 * Returns the widest interquartile range of a column. */
static double find_origin(struct incr_points *points)
{
    const size_t total = incr_all_points(points);
    const size_t count = total < SAMPLE_POINTS ? total : SAMPLE_POINTS;
    double sample[SAMPLE_POINTS];
    double spread = 0;
    points->origin = incr_allocate(points->dimensions, sizeof *points->origin);
    for (size_t j = 0; j < points->dimensions; j++) {
        for (size_t i = 0; i < count; i++) {
            const size_t point = i * total / count - points->first;
            sample[i] = point < points->count ? incr_coordinate(points, point, j) : 0;
        }
        incr_ranks_merge(sample, count, INCR_MERGE_SUM);
        incr_sort_doubles(sample, count);
        points->origin[j] = sample[count / 2];
        spread = fmax(spread, sample[(count - 1) * 3 / 4] - sample[(count - 1) / 4]);
    }
    return spread;
}

struct reach_search {
    const struct incr_points *points;
    _Atomic double reach; /* the farthest that a coordinate lies from the origin */
};

static void find_reach(size_t begin, size_t end, void *context)
{
    struct reach_search *search = context;
    const struct incr_points points = *search->points;
    double reach = 0;
    for (size_t i = begin; i < end; i++) {
        for (size_t j = 0; j < points.dimensions; j++) {
            const double offset = fabs(incr_coordinate(&points, i, j) - points.origin[j]);
            if (__builtin_expect(offset > reach, 0))
                reach = offset;
        }
    }
    double known = search->reach;
    while (known < reach && !atomic_compare_exchange_weak(&search->reach, &known, reach))
        continue;
}

static void shift_and_scale(size_t begin, size_t end, void *context)
{
    const struct incr_points points = *(const struct incr_points *)context;
    const double scale = ldexp(1, -points.exponent);
    for (size_t i = begin; i < end; i++)
        for (size_t j = 0; j < points.dimensions; j++)
            set_coordinate(&points, i, j,
                           (incr_coordinate(&points, i, j) - points.origin[j]) * scale);
}

static void normalise(struct incr_points *points)
{
    const double spread = find_origin(points);
    struct reach_search search = {points, 0};
    incr_parallel_for(points->count, find_reach, &search);
    double reach = search.reach;
    incr_ranks_merge(&reach, 1, INCR_MERGE_MAX);
    if (!isfinite(reach * reach * 4 * (double)incr_all_points(points) * (double)points->dimensions))
        incr_fail("the points lie %g apart, and squared distances would overflow: rescale them",
                  reach);
    if (spread > 0 && reach > MAX_SPREAD_RATIO * spread)
        incr_fail("most points lie within %g of one another, but one lies %g away: remove it, if "
                  "it marks a missing value",
                  spread, reach);
    frexp(fmax(reach, DBL_MIN), &points->exponent);
    incr_parallel_for(points->count, shift_and_scale, points);
}

void incr_points_read(struct incr_points *points, struct incr_array *array)
{
    const size_t row_bytes = points->dimensions * points->real_bytes;
    const size_t rows_per_read = VALUES_PER_READ / points->dimensions + 1;
    points->values = incr_require_pinned(points->count, row_bytes);
    for (size_t first = 0; first < points->count; first += rows_per_read) {
        incr_progress((double)first / (double)points->count, "reading");
        const size_t left = points->count - first;
        const struct incr_rows rows = {
            .values = (char *)points->values + first * row_bytes,
            .type = incr_real_type(points->real_bytes == sizeof(float)),
            .first = points->first + first,
            .count = left < rows_per_read ? left : rows_per_read,
            .stride = points->dimensions,
        };
        incr_require_rows(array, &rows);
    }
    normalise(points);
}

/* Each point is a random blob's corner plus uniform noise. They come out normalised. */
static void generate_range(size_t begin, size_t end, void *context)
{
    enum {
        BLOB_SEED = 1,
        CORNER_SEED,
        NOISE_SEED
    };
    const struct incr_points points = *(const struct incr_points *)context;
    const double scale = 2 / (1 + BLOB_WIDTH);
    for (size_t i = begin; i < end; i++) {
        const size_t point = points.first + i;
        const size_t blob = incr_random_bits(BLOB_SEED, point) % GENERATED_BLOBS;
        for (size_t j = 0; j < points.dimensions; j++) {
            const double corner = incr_random_unit(CORNER_SEED, blob * points.dimensions + j);
            const double noise = incr_random_unit(NOISE_SEED, point * points.dimensions + j);
            set_coordinate(&points, i, j, (corner + BLOB_WIDTH * noise) * scale - 1);
        }
    }
}

void incr_points_generate(struct incr_points *points)
{
    points->values = incr_require_pinned(points->count, points->dimensions * points->real_bytes);
    points->origin = incr_allocate(points->dimensions, sizeof *points->origin);
    points->exponent = 0;
    incr_parallel_for(points->count, generate_range, points);
}

void incr_points_free(struct incr_points *points)
{
    incr_pinned_free(points->values);
    free(points->origin);
}
