/* The two iterations, and when they stop. The grid takes care of tiles, halos, devices and ranks.
 */
#include "apps/laplace/solve.h"

#include "apps/common/error.h"
#include "apps/common/progress.h"

#include <math.h>

static const char STEP[] = "step the grid";
/* Steps between two looks at the progress. */
static const size_t MAX_STRIDE = 256;
/* The default goal, as a share of the solution's largest cell. Floats go on to their limit. */
static const double DEFAULT_SHARE_DOUBLE = 1e-6, DEFAULT_SHARE_SINGLE = 1e-2;

static struct look look_at(struct incr_grid *grid)
{
    struct look look = {.iterations = incr_grid_step_count(grid)};
    look.change = incr_grid_reduce(grid, INCR_GRID_MAX_CHANGE);
    look.lowest = incr_grid_reduce(grid, INCR_GRID_MIN);
    look.highest = incr_grid_reduce(grid, INCR_GRID_MAX);
    return look;
}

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

static void run_to_tolerance(struct incr_grid *grid, size_t limit, double tolerance)
{
    size_t done = 0, stride = 1;
    double change = INFINITY;
    while (done < limit) {
        stride = stride < limit - done ? stride : limit - done;
        incr_require(incr_grid_step(grid, stride), STEP);
        done += stride;
        const double change_before = change;
        change = incr_grid_reduce(grid, INCR_GRID_MAX_CHANGE);
        if (change <= tolerance || !isfinite(change))
            break;
        stride = next_stride(stride, change_before, change, tolerance);
        incr_progress(-1, "iteration %zu: change %.3g", done, change);
    }
}

static void run_exactly(struct incr_grid *grid, size_t steps)
{
    for (size_t done = 0; done < steps; done += MAX_STRIDE) {
        incr_progress((double)done / (double)steps, "iteration %zu", done);
        incr_require(incr_grid_step(grid, steps - done < MAX_STRIDE ? steps - done : MAX_STRIDE),
                     STEP);
    }
}

static void step_chebyshev(struct incr_grid *grid, const struct convergence *convergence,
                           bool single_precision, size_t last)
{
    for (size_t done = incr_grid_step_count(grid); done < last; done++) {
        const double weight = chebyshev_weight(convergence, done);
        incr_grid_set_arg(grid, single_precision ? (const void *)&(float){(float)weight} : &weight);
        incr_require(incr_grid_step(grid, 1), STEP);
    }
}

/* The solution's extremes are on the edges. If those are all 0, only the guess gives a scale. */
static void run_to_error(struct incr_grid *grid, const struct input *input,
                         const struct settings *settings, struct outcome *outcome)
{
    const struct convergence convergence =
        convergence_of(input->rows, input->columns, input->single_precision);
    struct look look = look_at(grid);
    const double noise = chebyshev_noise(&convergence, input->edge_magnitude);
    const double magnitude =
        input->edge_magnitude > 0 ? input->edge_magnitude : fmax(look.highest, -look.lowest);
    const double share = input->single_precision ? DEFAULT_SHARE_SINGLE : DEFAULT_SHARE_DOUBLE;
    const double goal = settings->max_error >= 0 ? settings->max_error : share * magnitude;
    const double limit = fmax(noise / 8, convergence.epsilon * magnitude); /* no use going below */
    double rest = goal > noise ? goal - noise : limit; /* of the error, beside rounding */
    if (input->single_precision && settings->max_error < 0)
        rest = fmin(rest, limit);
    double first_error = jacobi_error(&convergence, &look), error = first_error;
    for (size_t stride = 1; look.iterations < settings->iterations;) {
        look.iterations += stride;
        step_chebyshev(grid, &convergence, input->single_precision, look.iterations);
        look.change = incr_grid_reduce(grid, INCR_GRID_MAX_CHANGE);
        if (look.iterations == 1)
            first_error = jacobi_error(&convergence, &look);
        error = chebyshev_error(&convergence, &look, first_error);
        if (error <= rest || !isfinite(look.change + error))
            break;
        incr_progress(-1, "iteration %zu: error %.3g", look.iterations, error + noise);
        stride = (size_t)fmin(fmin(ceil(log(error / rest) / convergence.rate), (double)MAX_STRIDE),
                              (double)(settings->iterations - look.iterations));
        stride += stride == 0;
    }
    *outcome = (struct outcome){look, error + noise, goal, error + noise <= goal};
}

struct outcome laplace_solve(struct incr_grid *grid, const struct input *input,
                             const struct settings *settings)
{
    struct outcome outcome = {.goal = settings->tolerance};
    if (settings->is_chebyshev)
        run_to_error(grid, input, settings, &outcome);
    else if (settings->tolerance >= 0)
        run_to_tolerance(grid, settings->iterations, settings->tolerance);
    else
        run_exactly(grid, settings->iterations);
    incr_require(incr_grid_wait(grid), STEP);
    return outcome;
}

void laplace_examine(struct incr_grid *grid, const struct input *input,
                     const struct settings *settings, struct outcome *outcome)
{
    const struct look look = outcome->look = look_at(grid);
    if (!settings->is_chebyshev) {
        const struct convergence convergence =
            convergence_of(input->rows, input->columns, input->single_precision);
        outcome->error = jacobi_error(&convergence, &look);
        outcome->has_converged = look.iterations > 0 && look.change <= outcome->goal;
    }
    if (!isfinite(look.change) || !isfinite(look.lowest) || !isfinite(look.highest) ||
        !isfinite(outcome->error))
        incr_fail("the cells are too large to add in %s precision: scale the grid down",
                  input->single_precision ? "single" : "double");
}
