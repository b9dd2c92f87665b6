/* The codelet that takes one tile through one step: it unpacks the halos, runs the user's stencil,
 * and packs the new edges. Its cl_arg is the tile. */
#ifndef INCR_GRID_STENCIL_H
#define INCR_GRID_STENCIL_H

#include "codelets/grid/grid.h"

/* A task's buffers: the two copies of the cells, then a halo and an edge for each link. */
enum {
    INCR_BUFFER_IN,
    INCR_BUFFER_OUT,
    INCR_BUFFER_LINKS
};

static inline int incr_halo_buffer(int link)
{
    return INCR_BUFFER_LINKS + 2 * link;
}

static inline int incr_edge_buffer(int link)
{
    return incr_halo_buffer(link) + 1;
}

/* Sets grid->stencil, or returns an error after a message. */
int incr_stencil_create(struct incr_grid *grid, const struct incr_grid_spec *spec);

#endif
