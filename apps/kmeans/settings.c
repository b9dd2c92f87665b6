#include "apps/kmeans/settings.h"

#include "apps/common/error.h"

#include <string.h>

enum {
    DEFAULT_POINTS = 20000,
    DEFAULT_DIMENSIONS = 32,
    DEFAULT_CLUSTERS = 16,
    DEFAULT_MAX_ITERATIONS = 10000,
};

static const struct argp ARGP = {
    .args_doc = "[FILE]",
    .doc = "Cluster points by Lloyd's k-means on CPUs and OpenCL devices.\v"
           "FILE is CSV or .npy, with one point in each row; - is standard input. Without it, "
           "points are generated.\n\n"
           "Example: incr-kmeans points.csv -k 10 -o labels.csv --centres centres.csv",
};

static void complete(struct incr_kmeans_settings *settings, const char *init)
{
    const char *path = settings->common.path;
    if (path && !settings->clusters)
        incr_fail_usage("give the number of clusters with -k");
    if (path && (settings->generated_points || settings->generated_dimensions))
        incr_fail_usage("--points and --dimensions are for generated points, not for %s", path);
    if (!settings->clusters)
        settings->clusters = DEFAULT_CLUSTERS;
    if (!settings->generated_points)
        settings->generated_points = DEFAULT_POINTS;
    if (!settings->generated_dimensions)
        settings->generated_dimensions = DEFAULT_DIMENSIONS;
    /* Generated points come in random order, so the first are a fair sample. */
    settings->starts_from_first =
        init ? strcmp(init, "first") == 0 : !path && settings->starts <= 1;
    if (init && !settings->starts_from_first && strcmp(init, "kmeans++") != 0)
        incr_fail_usage("--init must be first or kmeans++, not '%s'", init);
    if (settings->starts_from_first && settings->starts > 1)
        incr_fail_usage("--starts needs --init kmeans++: the first points are always the same");
}

struct incr_kmeans_settings incr_kmeans_parse_settings(int argc, char **argv)
{
    struct incr_kmeans_settings own = {.max_iterations = DEFAULT_MAX_ITERATIONS};
    const char *init = NULL;
    const struct incr_option options[] = {
        {.help = "Clustering:"},
        {"clusters", "K", "Number of clusters (needed with a FILE; otherwise 16)",
         .count = &own.clusters, 1, INT32_MAX, .letter = 'k'},
        {"init", "first|kmeans++",
         "Start from the first K points, or from k-means++ (default: kmeans++ with a FILE, "
         "otherwise first)",
         .text = &init},
        {"starts", "N",
         "Keep the best of N starts from k-means++ (default: 20, and fewer for a large input)",
         .count = &own.starts, 1, INT32_MAX},
        {"seed", "N", "Seed of k-means++ (default: 0)", .count = &own.seed, 0, SIZE_MAX},
        {"max-iterations", "N",
         "Stop after N iterations even if labels still change (default: 10000)",
         .count = &own.max_iterations, 1, INT32_MAX},
        {"centres", "FILE", "Write the centres, as CSV or .npy", .text = &own.centres_path},
        {"centers", "FILE", .text = &own.centres_path},
        {.help = "Without a FILE:"},
        {"points", "N", "Points to generate (default: 20000)", .count = &own.generated_points, 1,
         SIZE_MAX},
        {"dimensions", "N", "Dimensions to generate (default: 32)",
         .count = &own.generated_dimensions, 1, SIZE_MAX},
        {0},
    };
    const struct incr_command command = {
        .argp = &ARGP,
        .options = options,
        .columns_help = "Columns of FILE to use, such as 1-4,7 or x,y",
        .tile_help = "Points in each task (default: from the input and the machine)",
        .output_help = "Write each point's label, from 0, as CSV or .npy",
        .has_loop = true,
    };
    const struct incr_options common = incr_parse_options(argc, argv, &command);
    own.common = common;
    complete(&own, init);
    return own;
}
