/* incr-kmeans, from its command line to its result. */
#include "apps/arrays/array.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/ranks.h"
#include "apps/common/result.h"
#include "apps/kmeans/check.h"
#include "apps/kmeans/results.h"

#include <stdlib.h>

/* The kernels' 32-bit indices must reach across a work-group's points, and across the centres. */
static const size_t MAX_DIMENSIONS = 1 << 24;
static const double MAX_CENTRE_VALUES = 1 << 30;

static struct incr_array *open_file(const struct incr_kmeans_settings *settings)
{
    incr_ranks_require_file(settings->common.path);
    struct incr_array *array =
        incr_require_array(settings->common.path, incr_selection_of(&settings->common));
    if (incr_array_shape(array)->dimensions > 2)
        incr_fail("%s has 3 dimensions: reshape it to one row for each point",
                  settings->common.path);
    return array;
}

static void require_sensible_sizes(const struct incr_points *points, size_t clusters)
{
    const double centre_values = (double)clusters * (double)points->dimensions;
    const double point_bytes = (double)points->dimensions * (double)points->real_bytes;
    if (clusters > incr_all_points(points))
        incr_fail("-k %zu is more than the number of points, %zu", clusters,
                  incr_all_points(points));
    incr_require_memory((double)points->count * (point_bytes + 2 * sizeof(int32_t)),
                        "%zu points of %zu dimensions", points->count, points->dimensions);
    if (points->dimensions > MAX_DIMENSIONS || centre_values > MAX_CENTRE_VALUES)
        incr_fail("%zu centres of %zu dimensions are beyond the limits: %zu dimensions, and %.0f "
                  "values in all",
                  clusters, points->dimensions, MAX_DIMENSIONS, MAX_CENTRE_VALUES);
}

/* Starts StarPU once the input is known to be worth it. */
static struct incr_points start_and_load(const struct incr_kmeans_settings *settings,
                                         struct incr_array *array)
{
    struct incr_points points = incr_points_of_rank(
        array ? incr_array_shape(array)->rows : settings->generated_points, incr_rank());
    points.dimensions = array ? incr_array_shape(array)->columns : settings->generated_dimensions;
    points.real_bytes = incr_real_bytes(settings->common.single_precision);
    require_sensible_sizes(&points, settings->clusters);
    incr_ranks_proceed();
    incr_runtime_start();
    if (array)
        incr_points_read(&points, array);
    else
        incr_points_generate(&points);
    return points;
}

/* Every worker has its own totals, of two integers for each value of the centres. */
static void require_memory_for_centres(const struct incr_points *points, size_t clusters)
{
    const double copies = 2.0 * (starpu_cpu_worker_get_count() + 2);
    incr_require_memory(copies * (double)clusters * (double)points->dimensions * sizeof(int64_t),
                        "%zu centres of %zu dimensions", clusters, points->dimensions);
}

int main(int argc, char **argv)
{
    incr_ranks_start();
    const struct incr_kmeans_settings settings = incr_kmeans_parse_settings(argc, argv);
    const bool is_writer = incr_rank() == 0;
    struct incr_output *labels_output = incr_output_open(is_writer ? settings.common.output : NULL);
    struct incr_output *centres_output = incr_output_open(is_writer ? settings.centres_path : NULL);

    struct incr_array *array = settings.common.path ? open_file(&settings) : NULL;
    struct incr_points points = start_and_load(&settings, array);
    if (!settings.common.single_precision) {
        incr_array_close(array);
        array = NULL;
    }
    require_memory_for_centres(&points, settings.clusters);
    struct incr_outcome outcome = incr_run_starts(&points, &settings);

    if (array)
        incr_clustering_audit(&outcome.best, array, settings.common.check);
    incr_array_close(array);
    if (settings.common.check)
        incr_clustering_check(&outcome.best);
    if (settings.common.output)
        incr_write_labels(&outcome.best, labels_output);
    incr_write_centres(&outcome.best, centres_output);
    json_t *result = incr_summarise_clustering(&outcome);
    incr_ranks_stop();
    incr_output_commit(labels_output);
    incr_output_commit(centres_output);
    if (is_writer)
        incr_result_print(result, &settings.common, &outcome.run);
    else
        json_decref(result);
    incr_clustering_free(&outcome.best);
    incr_points_free(&points);
    return EXIT_SUCCESS;
}
