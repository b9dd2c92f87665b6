/* One point that rounding sends to another cluster can steer a whole run elsewhere, so comparing
 * two runs' ends would need a tolerance that hides real errors. Instead each serial step starts
 * from the centres that the run had, and must arrive at the centres that the run had next. */
#include "apps/kmeans/check.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/common/ranks.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

struct serial_step {
    const struct incr_clustering *clustering;
    size_t index;
    const double *centres;
    const double *next_centres;
    double epsilon;
    bool is_last;

    double *centre_norms;
    double *lowest;  /* for one point: the least that rounding can make of each squared distance */
    int64_t *joined; /* how many points may belong to the cluster */
    /* For each cluster and dimension: the sum of its points' offsets from the next centre, which
     * is 0 at their mean, and how far from 0 rounding and ties allow it to be. */
    long double *offsets;
    double *allowances;
};

static double point_norm(const struct incr_points *points, size_t point)
{
    double sum = 0;
    for (size_t j = 0; j < points->dimensions; j++)
        sum += incr_coordinate(points, point, j) * incr_coordinate(points, point, j);
    return sqrt(sum);
}

/* Fills `lowest`. A centre may be the nearest if its entry does not exceed the value returned.
 * The last step gives the result, and so must meet the tolerance however far out the point is. */
static double bound_distances(const struct serial_step *step, size_t point)
{
    const struct incr_points *points = step->clustering->points;
    const double norm = point_norm(points, point);
    const double tolerance = incr_kmeans_tolerance(&step->clustering->shape);
    double limit = INFINITY;
    for (size_t c = 0; c < step->clustering->shape.clusters; c++) {
        const double distance =
            incr_distance_squared(points, point, step->centres + c * points->dimensions);
        const double scale = norm + step->centre_norms[c];
        const double rounding = (double)(points->dimensions + 2) * step->epsilon * scale * scale;
        const double error = step->is_last ? fmin(rounding, tolerance / 2 * distance) : rounding;
        step->lowest[c] = distance - error;
        limit = fmin(limit, distance + error);
    }
    return limit;
}

static void join(const struct serial_step *step, size_t point, size_t cluster, bool is_tie)
{
    const struct incr_points *points = step->clustering->points;
    const double quantum = ldexp(1, -2 * (int)step->clustering->shape.limb_bits);
    step->joined[cluster]++;
    for (size_t j = 0; j < points->dimensions; j++) {
        const size_t index = cluster * points->dimensions + j;
        const double x = incr_coordinate(points, point, j);
        const double centre = step->next_centres[index];
        step->allowances[index] += 4 * step->epsilon * (fabs(x) + fabs(centre)) + quantum;
        if (is_tie)
            step->allowances[index] += fabs(x - centre);
        else
            step->offsets[index] += x - centre;
    }
}

static void assign_point(const struct serial_step *step, size_t point)
{
    const size_t clusters = step->clustering->shape.clusters;
    const double limit = bound_distances(step, point);
    size_t nearest_count = 0;
    for (size_t c = 0; c < clusters; c++)
        nearest_count += step->lowest[c] <= limit;
    for (size_t c = 0; c < clusters; c++)
        if (step->lowest[c] <= limit)
            join(step, point, c, nearest_count > 1);

    const int32_t label = step->clustering->labels[point];
    if (step->is_last && (label < 0 || (size_t)label >= clusters || step->lowest[label] > limit))
        incr_fail("check failed: point %zu has label %d, which is not its nearest centre",
                  step->clustering->points->first + point + 1, label);
}

static void check_next_centres(const struct serial_step *step)
{
    const struct incr_kmeans_shape *shape = &step->clustering->shape;
    const size_t length = (size_t)shape->clusters * shape->dimensions;
    double *offsets = incr_allocate(length, sizeof *offsets);
    for (size_t i = 0; i < length; i++)
        offsets[i] = (double)step->offsets[i];
    incr_ranks_merge(offsets, length, INCR_MERGE_SUM);
    incr_ranks_merge(step->allowances, length, INCR_MERGE_SUM);
    incr_ranks_sum_integers(step->joined, shape->clusters);
    for (size_t i = 0; i < length; i++) {
        const size_t cluster = i / shape->dimensions;
        const bool is_right = step->joined[cluster] > 0 ? fabs(offsets[i]) <= step->allowances[i]
                                                        : step->next_centres[i] == step->centres[i];
        if (!is_right)
            incr_fail("check failed: after iteration %zu, centre %zu is not the mean of its points",
                      step->index + 1, cluster);
    }
    free(offsets);
}

static void check_step(const struct incr_clustering *clustering, size_t index)
{
    const size_t clusters = clustering->shape.clusters;
    const size_t dimensions = clustering->shape.dimensions;
    const size_t length = clusters * dimensions;
    const bool is_last = index + 1 == clustering->steps;
    const struct serial_step step = {
        .clustering = clustering,
        .index = index,
        .centres = clustering->history + index * length,
        .next_centres = is_last ? clustering->centres : clustering->history + (index + 1) * length,
        .epsilon = clustering->shape.real_bytes == sizeof(float) ? FLT_EPSILON : DBL_EPSILON,
        .is_last = is_last,
        .centre_norms = incr_allocate(clusters, sizeof(double)),
        .lowest = incr_allocate(clusters, sizeof(double)),
        .joined = incr_allocate(clusters, sizeof(int64_t)),
        .offsets = incr_allocate(length, sizeof(long double)),
        .allowances = incr_allocate(length, sizeof(double)),
    };
    for (size_t i = 0; i < length; i++)
        step.centre_norms[i / dimensions] =
            hypot(step.centre_norms[i / dimensions], step.centres[i]);

    for (size_t point = 0; point < clustering->points->count; point++)
        assign_point(&step, point);
    /* A run that stopped at the limit did not move its centres after the last step. */
    if (!is_last || clustering->last_moves == 0)
        check_next_centres(&step);

    free(step.centre_norms);
    free(step.lowest);
    free(step.joined);
    free(step.offsets);
    free(step.allowances);
}

void incr_clustering_check(const struct incr_clustering *clustering)
{
    for (size_t index = 0; index < clustering->steps; index++) {
        incr_progress((double)index / (double)clustering->steps, "checking");
        check_step(clustering, index);
    }
    incr_progress_clear();
}
