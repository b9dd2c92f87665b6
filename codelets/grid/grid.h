/* A grid, as one rank holds it. Tasks read it, so it changes only while none is pending, except for
 * `steps`, `has_previous` and the last three parts. */
#ifndef INCR_GRID_GRID_H
#define INCR_GRID_GRID_H

#include "codelets/grid/balance.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/residence.h"
#include "codelets/grid/tile.h"

struct incr_grid {
    struct incr_geometry geometry;
    size_t *split;            /* see split.h */
    struct incr_tile **tiles; /* by number; NULL for those of other ranks */
    size_t first_tile, end_tile;
    int64_t first_tag;
    double *numbers; /* room for one from each rank */

    incr_grid_stencil *cpu;
    void *arg;
    size_t arg_size;
    size_t rows_per_item;
    struct starpu_codelet *stencil, *reduction;

    size_t steps; /* submitted so far */
    size_t planned_steps;
    /* The tiles' other copies hold the step before. Otherwise `last_change` stands in for them. */
    bool has_previous;
    double last_change;

    struct incr_balance balance;
    struct incr_residence residence;
    struct incr_ledger ledger;
};

/* A tile has a tag for each direction and parity. The direction to itself serves for migration. */
enum {
    INCR_TAGS_PER_TILE = 2 * INCR_DIRECTIONS,
    INCR_NO_DIRECTION = INCR_DIRECTIONS / 2
};

static inline int incr_parity(const struct incr_grid *grid)
{
    return (int)(grid->steps % 2);
}

static inline int64_t incr_tag(const struct incr_grid *grid, size_t tile, int direction)
{
    return grid->first_tag + (int64_t)tile * INCR_TAGS_PER_TILE + 2 * direction + incr_parity(grid);
}

static inline int incr_owner(const struct incr_grid *grid, size_t tile)
{
    return incr_split_owner(grid->split, incr_grid_rank_count(), tile);
}

#endif
