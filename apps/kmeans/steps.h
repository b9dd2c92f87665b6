/* Runs Lloyd's algorithm to its end. */
#ifndef INCR_KMEANS_STEPS_H
#define INCR_KMEANS_STEPS_H

#include "apps/common/runtime.h"
#include "apps/kmeans/clustering.h"

/* As one task for each step and tile of `*tile_points` (0: choose), which is set to what was used.
 */
struct incr_run incr_run_tiled(struct incr_clustering *clustering, size_t *tile_points);

/* As one self-sizing loop, repeated for each step. */
struct incr_run incr_run_self_sizing(struct incr_clustering *clustering);

#endif
