#include "apps/kmeans/clustering.h"

#include "apps/common/memory.h"
#include "apps/common/ranks.h"
#include "apps/common/runtime.h"

#include <stdlib.h>
#include <string.h>

/* The inertia is added up in fixed blocks, so that it does not depend on the number of cores. */
enum {
    INERTIA_BLOCK_POINTS = 4096
};

static void record_centres(struct incr_clustering *clustering)
{
    const size_t length = (size_t)clustering->shape.clusters * clustering->shape.dimensions;
    clustering->history =
        incr_reallocate(clustering->history, clustering->steps + 1, length * sizeof(double));
    memcpy(clustering->history + clustering->steps * length, clustering->centres,
           length * sizeof(double));
}

/* Choosing the score compares all pairs of centres, so it is done ever more seldom, and for any
 * step that may be the last. */
static void write_model(struct incr_clustering *clustering)
{
    const struct incr_kmeans_shape *shape = &clustering->shape;
    const size_t steps = clustering->steps;
    if ((steps & (steps - 1)) == 0 || steps == clustering->max_iterations ||
        clustering->last_moves == 0)
        clustering->is_direct = incr_kmeans_needs_direct(shape, clustering->centres);
    incr_kmeans_pack_model(shape, clustering->centres, clustering->model);
    if (clustering->is_direct)
        incr_kmeans_make_direct(shape, clustering->model);
}

static bool has_converged(const struct incr_clustering *clustering)
{
    return clustering->last_moves == 0 &&
           (clustering->is_direct ||
            !incr_kmeans_needs_direct(&clustering->shape, clustering->centres));
}

struct incr_clustering incr_clustering_start(const struct incr_points *points, size_t clusters,
                                             double *centres, size_t max_iterations,
                                             bool keep_history)
{
    const struct incr_kmeans_shape shape = incr_kmeans_shape(
        incr_all_points(points), points->dimensions, clusters, points->real_bytes);
    struct incr_clustering clustering = {
        .points = points,
        .shape = shape,
        .max_iterations = max_iterations,
        .labels = incr_require_pinned(points->count, sizeof(int32_t)),
        .model = incr_require_pinned(incr_kmeans_model_reals(&shape), points->real_bytes),
        .totals = incr_require_pinned(incr_kmeans_totals_length(&shape), sizeof(int64_t)),
        .all_totals = incr_allocate(incr_kmeans_totals_length(&shape), sizeof(int64_t)),
        .centres = centres,
    };
    for (size_t i = 0; i < points->count; i++)
        clustering.labels[i] = INCR_KMEANS_NO_LABEL;
    memset(clustering.totals, 0, incr_kmeans_totals_length(&shape) * sizeof(int64_t));
    write_model(&clustering);
    if (keep_history)
        record_centres(&clustering);
    return clustering;
}

void incr_clustering_fold_step(struct incr_clustering *clustering)
{
    const struct incr_kmeans_shape *shape = &clustering->shape;
    if (clustering->has_ended)
        return;
    const size_t length = incr_kmeans_totals_length(shape);
    const int64_t *totals = clustering->totals;
    if (incr_rank_count() > 1) {
        totals = memcpy(clustering->all_totals, totals, length * sizeof *totals);
        incr_ranks_sum_integers(clustering->all_totals, length);
    }
    clustering->last_moves = incr_kmeans_moves(shape, totals) - clustering->moves;
    clustering->moves += clustering->last_moves;
    clustering->steps++;
    if (has_converged(clustering) || clustering->steps > clustering->max_iterations) {
        clustering->has_ended = true;
        incr_kmeans_end_model(shape, clustering->model);
        return;
    }
    incr_kmeans_move_centres(shape, totals, clustering->centres);
    write_model(clustering);
    if (clustering->history)
        record_centres(clustering);
}

double incr_clustering_inertia(const struct incr_clustering *clustering)
{
    const struct incr_points *points = clustering->points;
    const size_t block_count = points->count / INERTIA_BLOCK_POINTS + 1;
    double *blocks = incr_allocate(block_count, sizeof *blocks), inertia = 0;
#pragma omp parallel for if (incr_is_worth_threads(points))
    for (size_t block = 0; block < block_count; block++)
        for (size_t i = block * INERTIA_BLOCK_POINTS;
             i < points->count && i / INERTIA_BLOCK_POINTS == block; i++)
            blocks[block] += incr_distance_squared(
                points, i,
                clustering->centres + (size_t)clustering->labels[i] * points->dimensions);
    for (size_t block = 0; block < block_count; block++)
        inertia += blocks[block];
    free(blocks);
    incr_ranks_merge(&inertia, 1, INCR_MERGE_SUM);
    return inertia;
}

void incr_clustering_free(struct incr_clustering *clustering)
{
    incr_pinned_free(clustering->labels);
    incr_pinned_free(clustering->model);
    incr_pinned_free(clustering->totals);
    free(clustering->all_totals);
    free(clustering->centres);
    free(clustering->history);
}
