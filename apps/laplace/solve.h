#ifndef INCR_LAPLACE_SOLVE_H
#define INCR_LAPLACE_SOLVE_H

#include "apps/laplace/convergence.h"
#include "apps/laplace/input.h"

#include <starpu_incremental_grid.h>

struct outcome {
    struct look look; /* the last */
    double error;     /* estimated */
    /* What the error had to come down to, or in Jacobi's method the change. Negative: no goal. */
    double goal;
    bool has_converged;
};

/* Steps as the settings say. The result is in main memory on return. */
struct outcome laplace_solve(struct incr_grid *grid, const struct input *input,
                             const struct settings *settings);

/* Completes the outcome, outside the solver's time. Fails if a cell has overflowed. */
void laplace_examine(struct incr_grid *grid, const struct input *input,
                     const struct settings *settings, struct outcome *outcome);

#endif
