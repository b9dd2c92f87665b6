#include "apps/kmeans/points.h"

#include "apps/arrays/array.h"
#include "apps/common/data.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/common/random.h"
#include "apps/common/ranks.h"
#include "apps/common/sort.h"
#include "codelets/kernels/kmeans/kmeans.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    VALUES_PER_READ = 1 << 18,
    /* The origin is the median of this many points, which outliers cannot drag away. */
    SAMPLE_POINTS = 101,
    GENERATED_BLOBS = 100,
};

/* Blobs overlap heavily, so that Lloyd's algorithm has many iterations of work. */
static const double BLOB_WIDTH = 3;
/* The ratio between the farthest and a typical coordinate. Beyond this, a float cannot hold the
 * square of the typical one. A double can, as long as the totals' fixed point keeps 20 bits of it.
 */
static const double MAX_SINGLE_SPREAD_RATIO = 1e15;
static const int TYPICAL_BITS = 20;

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

static void read_points(const struct incr_points *points, struct incr_array *array, size_t first,
                        size_t count, double *coordinates)
{
    incr_require_rows(array, &(struct incr_rows){coordinates, INCR_ARRAY_DOUBLE,
                                                 points->first + first, count, points->dimensions});
}

/* Sets the origin, which is made of the data's own values so that whole numbers stay exact. It is
 * known before any point is rounded to a float, or a column of Unix times would lose its minutes.
 * Returns the widest interquartile range of a column. */
static double find_origin(struct incr_points *points, struct incr_array *array)
{
    const size_t total = incr_all_points(points), dimensions = points->dimensions;
    const size_t count = total < SAMPLE_POINTS ? total : SAMPLE_POINTS;
    double *sample = incr_allocate(count, dimensions * sizeof *sample);
    for (size_t i = 0; i < count; i++) {
        const size_t point = i * total / count - points->first;
        if (point < points->count)
            read_points(points, array, point, 1, sample + i * dimensions);
    }
    incr_ranks_merge(sample, count * dimensions, INCR_MERGE_SUM);

    double column[SAMPLE_POINTS] = {0}, spread = 0;
    points->origin = incr_allocate(dimensions, sizeof *points->origin);
    for (size_t j = 0; j < dimensions; j++) {
        for (size_t i = 0; i < count; i++)
            column[i] = sample[i * dimensions + j];
        incr_sort_doubles(column, count);
        points->origin[j] = column[count / 2];
        spread = fmax(spread, column[(count - 1) * 3 / 4] - column[(count - 1) / 4]);
    }
    free(sample);
    return spread;
}

void incr_points_visit_file(const struct incr_points *points, struct incr_array *array,
                            const char *label, incr_point_visitor *visit, void *context)
{
    const size_t dimensions = points->dimensions, most = VALUES_PER_READ / dimensions + 1;
    double *rows = incr_allocate(most, dimensions * sizeof *rows);
    for (size_t first = 0; first < points->count; first += most) {
        incr_progress((double)first / (double)points->count, "%s", label);
        const size_t count = points->count - first < most ? points->count - first : most;
        read_points(points, array, first, count, rows);
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < dimensions; j++)
                rows[i * dimensions + j] -= points->origin[j];
            visit(first + i, rows + i * dimensions, context);
        }
    }
    free(rows);
}

struct loading {
    const struct incr_points *points;
    double reach; /* the farthest that a coordinate lies from the origin */
};

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is that of any visitor */
static void store_point(size_t point, double *coordinates, void *context)
{
    struct loading *loading = context;
    const struct incr_points points = *loading->points;
    double reach = loading->reach;
    for (size_t j = 0; j < points.dimensions; j++) {
        if (__builtin_expect(fabs(coordinates[j]) > reach, 0))
            reach = fabs(coordinates[j]);
        set_coordinate(&points, point, j, coordinates[j]);
    }
    loading->reach = reach;
}

static void require_sensible_reach(const struct incr_points *points, double reach, double spread)
{
    const size_t total = incr_all_points(points);
    const bool is_single = points->real_bytes == sizeof(float);
    if (!isfinite(reach * reach * 4 * (double)total * (double)points->dimensions))
        incr_fail("the points lie %g apart, and squared distances would overflow: rescale them",
                  reach);
    const int fixed_bits = 2 * (int)incr_kmeans_shape(total, 1, 1, points->real_bytes).limb_bits;
    const double max_ratio = fmax(ldexp(1, fixed_bits - TYPICAL_BITS), MAX_SINGLE_SPREAD_RATIO);
    if (spread > 0 && reach > (is_single ? MAX_SINGLE_SPREAD_RATIO : max_ratio) * spread)
        incr_fail("most points lie within %g of one another, but one lies %g away: %sremove it, if "
                  "it marks a missing value",
                  spread, reach, reach > max_ratio * spread ? "" : "use --precision double, or ");
    if (is_single && reach > FLT_MAX)
        incr_fail("the points lie %g apart, which is too large for single precision: use "
                  "--precision double",
                  reach);
    const double typical = spread > 0 ? spread : reach;
    if (is_single && typical > 0 && typical < FLT_MIN)
        incr_fail("most points lie within %g of one another, which is too small for single "
                  "precision: use --precision double",
                  typical);
}

void incr_points_read(struct incr_points *points, struct incr_array *array)
{
    points->values = incr_data_allocate(points->count, points->dimensions * points->real_bytes);
    const double spread = find_origin(points, array);
    struct loading loading = {points, 0};
    incr_points_visit_file(points, array, "reading", store_point, &loading);
    incr_ranks_merge(&loading.reach, 1, INCR_MERGE_MAX);
    require_sensible_reach(points, loading.reach, spread);
    frexp(fmax(loading.reach, DBL_MIN), &points->exponent);
    const double scale = ldexp(1, -points->exponent);
#pragma omp parallel for if (incr_is_worth_threads(points))
    for (size_t i = 0; i < points->count; i++)
        for (size_t j = 0; j < points->dimensions; j++)
            set_coordinate(points, i, j, incr_coordinate(points, i, j) * scale);
}

/* Each point is a random blob's corner plus uniform noise. They come out normalised. */
void incr_points_generate(struct incr_points *points)
{
    enum {
        BLOB_SEED = 1,
        CORNER_SEED,
        NOISE_SEED
    };
    points->values = incr_data_allocate(points->count, points->dimensions * points->real_bytes);
    points->origin = incr_allocate(points->dimensions, sizeof *points->origin);
    const struct incr_points own = *points; /* which no store can change */
    const double scale = 2 / (1 + BLOB_WIDTH);
#pragma omp parallel for schedule(guided) firstprivate(own) if (incr_is_worth_threads(points))
    for (size_t i = 0; i < points->count; i++) {
        const size_t point = own.first + i;
        const size_t blob = incr_random_bits(BLOB_SEED, point) % GENERATED_BLOBS;
        for (size_t j = 0; j < own.dimensions; j++) {
            const double corner = incr_random_unit(CORNER_SEED, blob * own.dimensions + j);
            const double noise = incr_random_unit(NOISE_SEED, point * own.dimensions + j);
            set_coordinate(&own, i, j, (corner + BLOB_WIDTH * noise) * scale - 1);
        }
    }
}

void incr_points_free(struct incr_points *points)
{
    incr_data_free(points->values);
    free(points->origin);
}
