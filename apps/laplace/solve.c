/* Jacobi's iteration. The grid takes care of tiles, halos, devices and ranks. */
#include "apps/laplace/solve.h"

#include "apps/common/progress.h"

#include <math.h>

/* Steps between two looks at the progress. */
static const size_t MAX_STRIDE = 256;

/* Measuring the change makes all tiles meet, so it is done seldom. The change never grows, and
 * usually falls ever more slowly. Going half the way that its last rate predicts therefore stops at
 * the first step that meets the tolerance, after few measurements. */
static size_t next_stride(size_t stride, double change_before, double change, double tolerance)
{
    const double steps_left =
        (double)stride * log(change / tolerance) / log(change_before / change);
    const double most = fmin(2 * (double)stride, (double)MAX_STRIDE);
    return (size_t)fmax(1, steps_left >= 0 ? fmin(steps_left / 2, most) : most);
}

static size_t run_to_tolerance(struct incr_grid *grid, size_t limit, double tolerance)
{
    size_t done = 0, stride = 1;
    double change = INFINITY;
    while (done < limit) {
        stride = stride < limit - done ? stride : limit - done;
        incr_grid_step(grid, stride);
        done += stride;
        const double change_before = change;
        change = incr_grid_reduce(grid, INCR_GRID_MAX_CHANGE);
        if (change <= tolerance || !isfinite(change))
            break;
        stride = next_stride(stride, change_before, change, tolerance);
        incr_progress(-1, "iteration %zu: change %.3g", done, change);
    }
    return done;
}

static size_t run_exactly(struct incr_grid *grid, size_t steps)
{
    for (size_t done = 0; done < steps; done += MAX_STRIDE) {
        incr_progress((double)done / (double)steps, "iteration %zu", done);
        incr_grid_step(grid, steps - done < MAX_STRIDE ? steps - done : MAX_STRIDE);
    }
    return steps;
}

size_t laplace_solve(struct incr_grid *grid, size_t limit, double tolerance)
{
    const size_t steps =
        tolerance < 0 ? run_exactly(grid, limit) : run_to_tolerance(grid, limit, tolerance);
    incr_grid_wait(grid);
    return steps;
}
