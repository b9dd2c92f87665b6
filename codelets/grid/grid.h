/* A grid, as one rank holds it. Tasks read it, so it changes only while none is pending, except for
 * `arg`, `steps`, the fields' past and the last three parts. */
#ifndef INCR_GRID_GRID_H
#define INCR_GRID_GRID_H

#include "codelets/grid/balance.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/residence.h"
#include "codelets/grid/tile.h"

struct incr_grid {
    struct incr_geometry geometry;
    struct incr_fields fields;
    size_t *split;            /* see split.h */
    struct incr_tile **tiles; /* by number; NULL for those of other ranks */
    size_t first_tile, end_tile;
    int64_t first_tag;
    double *numbers; /* room for one from each rank */

    incr_grid_stencil *cpu;
    incr_grid_fields_stencil *cpu_fields;
    __typeof__(((struct incr_grid_spec *)0)->cuda) cuda;
    __typeof__(((struct incr_grid_spec *)0)->cuda_fields) cuda_fields;
    void *arg; /* for the steps that are submitted next */
    size_t arg_size;
    size_t rows_per_item;
    struct starpu_codelet *stencil, *reduction;

    size_t steps;        /* submitted since the grid was made */
    int64_t step_offset; /* what the program's count is ahead of that, after a load */
    size_t planned_steps;

    double tile_clearing_s; /* the least that one thread took for one tile; 0 before any */

    struct incr_balance balance;
    struct incr_residence residence;
    struct incr_ledger ledger;
};

/* A tile has a tag for each direction and each field, in both parities. */
enum {
    INCR_TAGS_PER_TILE = 2 * (INCR_DIRECTIONS + INCR_GRID_MAX_FIELDS)
};

static inline int incr_parity(const struct incr_grid *grid)
{
    return (int)(grid->steps % 2);
}

static inline int64_t incr_edge_tag(const struct incr_grid *grid, size_t tile, int direction,
                                    int parity)
{
    return grid->first_tag + (int64_t)tile * INCR_TAGS_PER_TILE + 2 * direction + parity;
}

static inline int64_t incr_field_tag(const struct incr_grid *grid, size_t tile, int field,
                                     int parity)
{
    return incr_edge_tag(grid, tile, INCR_DIRECTIONS + field, parity);
}

static inline size_t incr_own_tiles(const struct incr_grid *grid)
{
    return grid->end_tile - grid->first_tile;
}

static inline int incr_owner(const struct incr_grid *grid, size_t tile)
{
    return incr_split_owner(grid->split, incr_grid_rank_count(), tile);
}

#endif
