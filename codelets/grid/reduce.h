/* Sums, extremes and changes over all cells. */
#ifndef INCR_GRID_REDUCE_H
#define INCR_GRID_REDUCE_H

#include "codelets/grid/state.h"

/* Sets grid->reduction, for the kinds of worker that run grid->stencil, or returns an error after a
 * message. */
int incr_reduction_create(struct incr_grid *grid);

#endif
