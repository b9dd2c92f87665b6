/* The workers of this rank that can run a grid's stencil, and how fast the policy finds them. */
#ifndef INCR_GRID_CREW_H
#define INCR_GRID_CREW_H

#include "codelets/grid/geometry.h"
#include "codelets/grid/split.h"

#include <starpu_incremental_grid.h>

enum {
    INCR_ANY_NODE = -1
};

struct incr_crew {
    int cores, accelerators;
    struct incr_pace learned; /* zeros until a worker is timed, and under another policy */
};

/* The workers on one memory node, or on all. */
struct incr_crew incr_crew_of(const struct incr_grid *grid, int node);

/* The pace of an untimed crew, if its workers are like those of `timed`, which may have none. */
struct incr_pace incr_crew_guess(const struct incr_crew *crew, const struct incr_crew *timed,
                                 const struct incr_geometry *geometry);

static inline bool incr_crew_is_timed(const struct incr_crew *crew)
{
    return crew->learned.device_tiles_per_s + crew->learned.core_tiles_per_s > 0;
}

#endif
