/* Lloyd's algorithm from several sets of centres, since each ends in a local minimum. */
#ifndef INCR_KMEANS_STARTS_H
#define INCR_KMEANS_STARTS_H

#include "apps/kmeans/settings.h"
#include "apps/kmeans/steps.h"

struct incr_outcome {
    struct incr_clustering best; /* of the least inertia */
    struct incr_run run;         /* with the time and pieces of all starts */
    size_t starts, tile_points;
};

/* Stops the runtime after the last. */
struct incr_outcome incr_run_starts(const struct incr_points *points,
                                    const struct incr_kmeans_settings *settings);

#endif
