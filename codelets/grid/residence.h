/* Keeps each tile on one memory node of its rank.
 *
 * A policy places one task at a time, so a worker that is idle for a moment takes a tile from
 * another node, and a whole tile crosses the bus where only a halo should. So the speeds that the
 * policy learns share the tiles between nodes, as they do between ranks, and the policy chooses
 * within a node. Where there are no estimates to go by, the policy keeps a free hand. */
#ifndef INCR_GRID_RESIDENCE_H
#define INCR_GRID_RESIDENCE_H

#include "codelets/grid/tile.h"

/* Needs the grid's stencil. */
void incr_residence_start(struct incr_grid *grid);

/* After the rank's tiles have changed, with no task pending. */
void incr_residence_restart(struct incr_grid *grid);

/* Before steps are submitted. */
void incr_residence_foresee(struct incr_grid *grid, size_t last_step);

/* From a step's task, on its worker: decides where the tile's next step may run. */
void incr_residence_update(struct incr_tile *tile, size_t next_step);

#endif
