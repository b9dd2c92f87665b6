/* The codelet that takes one tile through one step: it unpacks the halos, runs the user's stencil,
 * and packs the new edges. */
#ifndef INCR_GRID_STENCIL_H
#define INCR_GRID_STENCIL_H

#include "codelets/grid/tile.h"

#include <stdatomic.h>

/* The stencil's argument as it was when some steps were submitted. The last to use it frees it. */
struct incr_step_arg {
    atomic_size_t users;
    max_align_t bytes[];
};

/* A task's cl_arg. */
struct incr_step {
    struct incr_tile *tile;
    struct incr_step_arg *arg;
    size_t index;   /* grid->steps, at its submission */
    int64_t number; /* as the program counts */
    /* A bit for each field whose previous level has first to be made, from the present one. */
    uint32_t fields_without_past;
};

/* A task's buffers are the fields', and then a halo and an edge for each link. */
static inline int incr_halo_buffer(const struct incr_grid *grid, int link)
{
    return grid->fields.buffer_count + 2 * link;
}

static inline int incr_edge_buffer(const struct incr_grid *grid, int link)
{
    return incr_halo_buffer(grid, link) + 1;
}

/* Sets grid->stencil, or returns an error after a message. */
int incr_stencil_create(struct incr_grid *grid, const struct incr_grid_spec *spec);

#endif
