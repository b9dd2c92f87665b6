#include "apps/kmeans/results.h"

#include "apps/arrays/array.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/ranks.h"

#include <math.h>
#include <stdlib.h>

void incr_write_labels(const struct incr_clustering *clustering, struct incr_output *output)
{
    const struct incr_array_shape shape = {
        .rows = incr_all_points(clustering->points), .columns = 1, .dimensions = 1};
    for (int rank = 0; rank < incr_rank_count(); rank++) {
        const struct incr_points share = incr_points_of_rank(shape.rows, rank);
        int32_t *arrivals =
            rank == incr_rank() ? NULL : incr_allocate(share.count, sizeof(int32_t));
        int32_t *labels = arrivals ? arrivals : clustering->labels;
        if (rank > 0)
            incr_ranks_spread(labels, share.count * sizeof *labels, rank);
        if (output)
            incr_write_rows(
                output, &shape,
                &(struct incr_rows){labels, INCR_ARRAY_INT32, share.first, share.count, 1});
        free(arrivals);
    }
}

void incr_write_centres(const struct incr_clustering *clustering, struct incr_output *output)
{
    const struct incr_points *points = clustering->points;
    const struct incr_array_shape shape = {.rows = clustering->shape.clusters,
                                           .columns = points->dimensions};
    if (!output)
        return;
    double *centres = incr_allocate(shape.rows, shape.columns * sizeof *centres);
    for (size_t i = 0; i < shape.rows * shape.columns; i++)
        centres[i] =
            points->origin[i % shape.columns] + ldexp(clustering->centres[i], points->exponent);
    incr_write_rows(output, &shape,
                    &(struct incr_rows){centres, INCR_ARRAY_DOUBLE, 0, shape.rows, shape.columns});
    free(centres);
}

static json_t *list_sizes(const struct incr_clustering *clustering)
{
    const size_t clusters = clustering->shape.clusters;
    int64_t *sizes = incr_allocate(clusters, sizeof *sizes);
    for (size_t i = 0; i < clustering->points->count; i++)
        sizes[clustering->labels[i]]++;
    incr_ranks_sum_integers(sizes, clusters);

    json_t *list = json_array();
    size_t empty_count = 0;
    for (size_t c = 0; c < clusters; c++) {
        json_array_append_new(list, json_integer(sizes[c]));
        empty_count += sizes[c] == 0;
    }
    if (empty_count > 0)
        incr_warn("empty clusters: %zu of %zu; try another --init or --seed, or a smaller -k",
                  empty_count, clusters);
    free(sizes);
    return list;
}

json_t *incr_summarise_clustering(const struct incr_outcome *outcome)
{
    const struct incr_clustering *clustering = &outcome->best;
    const struct incr_points *points = clustering->points;
    const double inertia = ldexp(clustering->inertia, 2 * points->exponent);
    return json_pack("{s:I, s:I, s:I, s:f, s:I, s:b, s:o, s:I, s:i, s:I}",             //
                     "points", (json_int_t)incr_all_points(points),                    //
                     "dimensions", (json_int_t)points->dimensions,                     //
                     "clusters", (json_int_t)clustering->shape.clusters,               //
                     "inertia", inertia,                                               //
                     "iterations", (json_int_t)incr_clustering_iterations(clustering), //
                     "converged", clustering->last_moves == 0,                         //
                     "sizes", list_sizes(clustering),                                  //
                     "starts", (json_int_t)outcome->starts,                            //
                     "ranks", incr_rank_count(),                                       //
                     "tile", (json_int_t)outcome->tile_points);
}
