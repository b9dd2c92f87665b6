/* The workers of this rank that can run a grid's stencil, and how fast the policy finds them. */
#ifndef INCR_GRID_WORKERS_H
#define INCR_GRID_WORKERS_H

#include "codelets/grid/split.h"

#include <starpu_incremental_grid.h>

enum {
    INCR_ANY_NODE = -1
};

/* Of a memory, the rest is left to the program and to StarPU. */
#define INCR_USABLE_MEMORY_SHARE 0.9

struct incr_workers {
    int cores, accelerators;
    struct incr_speed learned; /* zeros until a worker is timed, and under another policy */
    double least_core_tile_s;  /* a core cannot step a tile faster than it cleared one */
};

bool incr_can_run(struct starpu_codelet *codelet, int worker);

/* The workers on one memory node, or on all. */
struct incr_workers incr_workers_on(const struct incr_grid *grid, int node);

static inline bool incr_workers_are_timed(const struct incr_workers *workers)
{
    return workers->learned.device_tiles_per_s + workers->learned.core_tiles_per_s > 0;
}

/* Adds the kinds of `workers` that are timed to `timed`, which starts as zeros. */
void incr_workers_add_timed(struct incr_workers *timed, const struct incr_workers *workers);

/* The learned speed, or else a guess from the `timed` workers elsewhere. If there are none, only
 * the ratios of such guesses mean anything. */
struct incr_speed incr_workers_speed(const struct incr_workers *workers,
                                     const struct incr_workers *timed);

/* The best that they might plausibly do. */
struct incr_speed incr_workers_hope(const struct incr_workers *workers,
                                    const struct incr_workers *timed);

#endif
