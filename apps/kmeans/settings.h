/* The command line of incr-kmeans. */
#ifndef INCR_KMEANS_SETTINGS_H
#define INCR_KMEANS_SETTINGS_H

#include "apps/common/options.h"

struct incr_kmeans_settings {
    struct incr_options common;
    size_t generated_points;
    size_t generated_dimensions;
    size_t clusters;
    bool starts_from_first;
    size_t starts; /* 0: by the size of the input */
    size_t seed;
    size_t max_iterations;
    const char *centres_path;
};

/* Every other default is filled in. Exits on wrong usage. */
struct incr_kmeans_settings incr_kmeans_parse_settings(int argc, char **argv);

#endif
