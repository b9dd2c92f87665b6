/* Makes tiles, and moves them between ranks. Every rank does so together. */
#ifndef INCR_GRID_MIGRATE_H
#define INCR_GRID_MIGRATE_H

#include "codelets/grid/tile.h"

/* Makes the tiles that `split` gives this rank and that it lacks. Returns 0, or -ENOMEM after a
 * message if the memory of any rank cannot hold them beside those that it has. */
int incr_make_tiles(struct incr_grid *grid, const uint64_t *split);

/* How many those are, on any rank. */
size_t incr_tiles_lacking(const struct incr_grid *grid, const uint64_t *split, int rank);

/* Makes it the grid's, once the tiles are in place. */
void incr_take_split(struct incr_grid *grid, const uint64_t *split);

/* With no task pending. On -ENOMEM the old split stays. */
int incr_migrate(struct incr_grid *grid, const uint64_t *split);

#endif
