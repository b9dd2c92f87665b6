#include "apps/kmeans/results.h"

#include "apps/common/array_files.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"

#include <math.h>
#include <stdlib.h>

static void write_array(struct incr_output *output, const struct incr_array_shape *shape,
                        void *values, enum incr_array_type type)
{
    const struct incr_rows rows = {values, type, 0, shape->rows, shape->columns};
    incr_write_rows(output, shape, &rows);
}

void incr_write_labels(const struct incr_clustering *clustering, struct incr_output *output)
{
    const struct incr_array_shape shape = {
        .rows = clustering->points->count, .columns = 1, .dimensions = 1};
    if (output)
        write_array(output, &shape, clustering->labels, INCR_ARRAY_INT32);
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
    write_array(output, &shape, centres, INCR_ARRAY_DOUBLE);
    free(centres);
}

static json_t *list_sizes(const struct incr_clustering *clustering)
{
    const size_t clusters = clustering->shape.clusters;
    json_int_t *sizes = incr_allocate(clusters, sizeof *sizes);
    for (size_t i = 0; i < clustering->points->count; i++)
        sizes[clustering->labels[i]]++;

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

json_t *incr_summarise_clustering(const struct incr_clustering *clustering, size_t tile_points)
{
    const struct incr_points *points = clustering->points;
    const double inertia = ldexp(incr_clustering_inertia(clustering), 2 * points->exponent);
    return json_pack("{s:I, s:I, s:I, s:f, s:I, s:b, s:o, s:I}",                       //
                     "points", (json_int_t)points->count,                              //
                     "dimensions", (json_int_t)points->dimensions,                     //
                     "clusters", (json_int_t)clustering->shape.clusters,               //
                     "inertia", inertia,                                               //
                     "iterations", (json_int_t)incr_clustering_iterations(clustering), //
                     "converged", clustering->last_moves == 0,                         //
                     "sizes", list_sizes(clustering),                                  //
                     "tile", (json_int_t)tile_points);
}
