#include "apps/kmeans/settings.h"

#include "apps/common/error.h"
#include "apps/common/number.h"

#include <string.h>

enum {
    OPTION_INIT = 0x100,
    OPTION_SEED,
    OPTION_MAX_ITERATIONS,
    OPTION_COLUMNS,
    OPTION_POINTS,
    OPTION_DIMENSIONS,
    OPTION_CENTRES,
};

enum {
    DEFAULT_POINTS = 20000,
    DEFAULT_DIMENSIONS = 32,
    DEFAULT_CLUSTERS = 16,
    DEFAULT_MAX_ITERATIONS = 10000,
};

static const struct argp_option OPTIONS[] = {
    {NULL, 0, NULL, 0, "Clustering:", 1},
    {"clusters", 'k', "K", 0, "Number of clusters (needed with a FILE; otherwise 16)", 0},
    {"init", OPTION_INIT, "first|kmeans++", 0,
     "Start from the first K points, or from k-means++ (default: kmeans++ with a FILE, "
     "otherwise first)",
     0},
    {"seed", OPTION_SEED, "N", 0, "Seed of k-means++ (default: 0)", 0},
    {"max-iterations", OPTION_MAX_ITERATIONS, "N", 0,
     "Stop after N iterations even if labels still change (default: 10000)", 0},
    {NULL, 0, NULL, 0, "Input:", 2},
    {"columns", OPTION_COLUMNS, "LIST", 0, "Columns of FILE to use, such as 1-4,7 or x,y", 0},
    {"points", OPTION_POINTS, "N", 0, "Points to generate (default: 20000)", 0},
    {"dimensions", OPTION_DIMENSIONS, "N", 0, "Dimensions to generate (default: 32)", 0},
    {"centres", OPTION_CENTRES, "FILE", 0, "Write the centres, as CSV or .npy", 100},
    {"centers", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN, NULL, 0},
    {0},
};

static enum incr_seeding parse_seeding(const char *text)
{
    if (strcmp(text, "first") == 0)
        return INCR_SEEDING_FIRST;
    if (strcmp(text, "kmeans++") != 0)
        incr_fail_usage("--init must be first or kmeans++, not '%s'", text);
    return INCR_SEEDING_PLUS_PLUS;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct incr_kmeans_settings *settings = state->input;
    switch (key) {
    case 'k':
        settings->clusters = incr_parse_count("-k", text, 1, INT32_MAX);
        return 0;
    case OPTION_INIT:
        settings->seeding = parse_seeding(text);
        return 0;
    case OPTION_SEED:
        settings->seed = incr_parse_count("--seed", text, 0, SIZE_MAX);
        return 0;
    case OPTION_MAX_ITERATIONS:
        settings->max_iterations = incr_parse_count("--max-iterations", text, 1, INT32_MAX);
        return 0;
    case OPTION_COLUMNS:
        settings->columns = text;
        return 0;
    case OPTION_POINTS:
        settings->generated_points = incr_parse_count("--points", text, 1, SIZE_MAX);
        return 0;
    case OPTION_DIMENSIONS:
        settings->generated_dimensions = incr_parse_count("--dimensions", text, 1, SIZE_MAX);
        return 0;
    case OPTION_CENTRES:
        settings->centres_path = text;
        return 0;
    case ARGP_KEY_ARG:
        if (settings->path)
            incr_fail_usage("give one file of points, not both %s and %s", settings->path, text);
        settings->path = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp ARGP = {
    .options = OPTIONS,
    .parser = parse_option,
    .args_doc = "[FILE]",
    .doc = "Cluster points by Lloyd's k-means on CPUs and OpenCL devices.\v"
           "FILE is CSV or .npy, with one point in each row; - is standard input. Without it, "
           "points are generated.\n\n"
           "Example: incr-kmeans points.csv -k 10 -o labels.csv --centres centres.csv",
};

static const struct incr_command COMMAND = {
    .argp = &ARGP,
    .tile_help = "Points in each task (default: from the input and the machine)",
    .output_help = "Write each point's label, from 0, as CSV or .npy",
    .has_loop = true,
    .reads_table = true,
};

static void complete_for_file(struct incr_kmeans_settings *settings)
{
    if (!settings->clusters)
        incr_fail_usage("give the number of clusters with -k");
    if (settings->generated_points || settings->generated_dimensions)
        incr_fail_usage("--points and --dimensions are for generated points, not for %s",
                        settings->path);
    if (settings->seeding == INCR_SEEDING_DEFAULT)
        settings->seeding = INCR_SEEDING_PLUS_PLUS;
}

static void complete_for_generated(struct incr_kmeans_settings *settings)
{
    if (settings->columns)
        incr_fail_usage("--columns needs a file of points");
    if (!settings->clusters)
        settings->clusters = DEFAULT_CLUSTERS;
    if (!settings->generated_points)
        settings->generated_points = DEFAULT_POINTS;
    if (!settings->generated_dimensions)
        settings->generated_dimensions = DEFAULT_DIMENSIONS;
    /* Generated points come in random order, so the first are a fair sample. */
    if (settings->seeding == INCR_SEEDING_DEFAULT)
        settings->seeding = INCR_SEEDING_FIRST;
}

struct incr_kmeans_settings incr_kmeans_parse_settings(int argc, char **argv)
{
    struct incr_kmeans_settings settings = {.max_iterations = DEFAULT_MAX_ITERATIONS};
    const struct incr_options common = incr_parse_options(argc, argv, &COMMAND, &settings);
    settings.common = common;
    if (settings.path)
        complete_for_file(&settings);
    else
        complete_for_generated(&settings);
    return settings;
}
