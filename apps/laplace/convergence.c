#include "apps/laplace/convergence.h"

#include <float.h>
#include <math.h>

struct convergence convergence_of(size_t rows, size_t columns, bool single_precision)
{
    const double height = fmax(2, (double)rows - 1), width = fmax(2, (double)columns - 1);
    const double gap = fmin(1, pow(sin(M_PI_2 / height), 2) + pow(sin(M_PI_2 / width), 2));
    const double cells = fmax(0, (double)rows - 2) * fmax(0, (double)columns - 2);
    return (struct convergence){
        .gap = gap,
        .rate = atanh(fmin(sqrt(gap * (2 - gap)), 1 - DBL_EPSILON)),
        /* By the maximum principle, from the parabola across the shorter side. */
        .reach = cells > 0 ? pow(fmin(height, width), 2) / 2 : 0,
        .cells = cells,
        .epsilon = single_precision ? FLT_EPSILON : DBL_EPSILON,
    };
}

/* 2 T(k) / (radius T(k + 1)), where T(k) = cosh(k rate) and 1 / radius = cosh(rate). */
double chebyshev_weight(const struct convergence *self, size_t done)
{
    return done == 0 ? 1 : 2 / (1 + tanh(self->rate) * tanh((double)done * self->rate));
}

/* No cell is further from the solution than the cells are apart. */
double jacobi_error(const struct convergence *self, const struct look *look)
{
    const double rounding = self->epsilon * fmax(look->highest, -look->lowest);
    const double range = look->highest - look->lowest;
    return look->iterations == 0 && self->cells > 0
               ? range
               : fmin(range, self->reach * (look->change + rounding));
}

/* Each of the error's modes falls at least as 1 / cosh(k rate), and swings as it does.
 * - The smoothest mode swings least, so its change says most about the error. But it may be caught
 *   at the end of a swing, so the estimate never falls faster than a mode.
 * - Modes may pile up in one cell, though no higher than the 2-norm allows. That bound takes over
 *   where the change is only rounding. */
double chebyshev_error(const struct convergence *self, const struct look *look, double first_error)
{
    const double mode = first_error / cosh((double)look->iterations * self->rate);
    return fmin(fmax(mode, look->change / expm1(self->rate)), sqrt(self->cells) * mode);
}

/* Roundings add up at random, each over about 1 / rate iterations, and they lean one way a little.
 * Against a direct solver, the worst lean that was seen is a third of this one. */
double chebyshev_noise(const struct convergence *self, double magnitude)
{
    const double roundings = 4 * (1 + 1 / self->rate) + self->reach / 16;
    return self->cells > 0 ? roundings * self->epsilon * magnitude : 0;
}
