#ifndef INCR_LAPLACE_SOLVE_H
#define INCR_LAPLACE_SOLVE_H

#include <starpu_incremental_grid.h>

/* Steps until no cell changes by more than `tolerance`, or `limit` times, and returns how often.
 * A negative tolerance is never met. The result is in main memory on return. */
size_t laplace_solve(struct incr_grid *grid, size_t limit, double tolerance);

#endif
