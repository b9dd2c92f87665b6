/* The command line of incr-kmeans. */
#ifndef INCR_KMEANS_SETTINGS_H
#define INCR_KMEANS_SETTINGS_H

#include "apps/common/options.h"

#include <stdint.h>

enum incr_seeding {
    INCR_SEEDING_DEFAULT,
    INCR_SEEDING_FIRST,
    INCR_SEEDING_PLUS_PLUS
};

struct incr_kmeans_settings {
    struct incr_options common;
    const char *path;    /* NULL: generate the points */
    const char *columns; /* NULL: all */
    size_t generated_points;
    size_t generated_dimensions;
    size_t clusters;
    enum incr_seeding seeding;
    uint64_t seed;
    size_t max_iterations;
    const char *centres_path;
};

/* Every default is filled in. Exits on wrong usage. */
struct incr_kmeans_settings incr_kmeans_parse_settings(int argc, char **argv);

#endif
