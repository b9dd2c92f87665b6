/* Runs Lloyd's algorithm as one task for each tile and step. */
#ifndef INCR_KMEANS_TILED_H
#define INCR_KMEANS_TILED_H

#include "apps/common/runtime.h"
#include "apps/kmeans/clustering.h"

/* Runs to the end with tiles of `*tile_points` (0: choose), and sets it to what was used. */
struct incr_run incr_run_tiled(struct incr_clustering *clustering, size_t *tile_points);

#endif
