/* Runs Lloyd's algorithm to its end. */
#ifndef INCR_KMEANS_STEPS_H
#define INCR_KMEANS_STEPS_H

#include "apps/common/runtime.h"
#include "apps/kmeans/clustering.h"

/* Few clusters or dimensions cost about as much as a vector's worth. */
static inline double incr_step_cost_flops(size_t points, size_t dimensions, size_t clusters)
{
    return 2 * (double)points * (double)(dimensions > 8 ? dimensions : 8) *
           (double)(clusters > 16 ? clusters : 16);
}

/* What the starts share. The codelets are made at the first, and the caller destroys them. */
struct incr_tiled {
    size_t tile_points; /* 0: choose; it is set to what was used */
    struct starpu_codelet *step, *merge;
};

/* As one task for each step and tile. */
struct incr_run incr_run_tiled(struct incr_clustering *clustering, struct incr_tiled *tiled);

/* As one self-sizing loop, repeated for each step. */
struct incr_run incr_run_self_sizing(struct incr_clustering *clustering);

#endif
