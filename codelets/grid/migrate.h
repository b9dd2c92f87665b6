/* Moves tiles between ranks. */
#ifndef INCR_GRID_MIGRATE_H
#define INCR_GRID_MIGRATE_H

#include "codelets/grid/grid.h"

/* Every rank calls it, with no task pending. On -ENOMEM the old split stays. */
int incr_migrate(struct incr_grid *grid, const size_t *split);

#endif
