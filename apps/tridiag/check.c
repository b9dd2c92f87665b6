#include "apps/tridiag/check.h"

#include "apps/common/error.h"

#include <float.h>
#include <math.h>

static _Noreturn void fail_on_system(const struct batch *batch, size_t system, size_t failed_count)
{
    const struct batch part = batch_part(batch, system, 1);
    double pivot = 0;
    const size_t row =
        incr_sweep_for(&part.shape)->find_tiny_pivot(&part.shape, part.arrays, &pivot);
    if (failed_count > 1)
        incr_warn("%zu systems cannot be solved; this is the first", failed_count);
    if (row == part.shape.n)
        incr_fail("system %zu (counting from 0): the solution overflows, or a pivot is on the edge "
                  "of being too small",
                  system);
    incr_fail("system %zu, row %zu (counting from 0): the pivot is %s (%.3g); the system is "
              "singular or needs row exchanges, which the sweep does not make",
              system, row, pivot == 0 ? "zero" : "tiny", pivot);
}

void require_solutions(const struct batch *batch)
{
    size_t first_failed = 0, failed_count = 0;
    for (size_t system = 0; system < batch->shape.count; system++)
        if (!isfinite(batch_get(batch, INCR_SOLUTION, system * batch->shape.n)) &&
            failed_count++ == 0)
            first_failed = system;
    if (failed_count > 0)
        fail_on_system(batch, first_failed, failed_count);
}

/* Unlike fmax(), it keeps a NaN. */
static double larger(double a, double b)
{
    return a >= b || isnan(a) ? a : b;
}

static double residual_of(const struct batch *system)
{
    const size_t n = system->shape.n;
    const bool cyclic = system->shape.cyclic;
    double error = 0, matrix_norm = 0, solution_norm = 0, right_norm = 0;
    for (size_t i = 0; i < n; i++) {
        const double lower = cyclic || i > 0 ? batch_get(system, INCR_LOWER, i) : 0;
        const double upper = cyclic || i + 1 < n ? batch_get(system, INCR_UPPER, i) : 0;
        const double diagonal = batch_get(system, INCR_DIAGONAL, i);
        const double right = batch_get(system, INCR_RIGHT, i);
        const double x = batch_get(system, INCR_SOLUTION, i);
        const double left = lower * batch_get(system, INCR_SOLUTION, i > 0 ? i - 1 : n - 1) +
                            diagonal * x +
                            upper * batch_get(system, INCR_SOLUTION, i + 1 < n ? i + 1 : 0);
        error = larger(error, fabs(left - right));
        matrix_norm = larger(matrix_norm, fabs(lower) + fabs(diagonal) + fabs(upper));
        solution_norm = larger(solution_norm, fabs(x));
        right_norm = larger(right_norm, fabs(right));
    }
    return error == 0 ? 0 : error / (matrix_norm * solution_norm + right_norm);
}

double check_residuals(const struct batch *batch)
{
    /* Pivots may be small enough to cost half the digits, and no more. */
    const double limit = sqrt(batch->shape.single_precision ? FLT_EPSILON : DBL_EPSILON);
    double worst = 0;
    for (size_t system = 0; system < batch->shape.count; system++) {
        const struct batch part = batch_part(batch, system, 1);
        const double residual = residual_of(&part);
        if (!(residual <= limit))
            incr_fail("check failed: system %zu (counting from 0) has a residual of %.3g, and the "
                      "limit is %.3g",
                      system, residual, limit);
        worst = larger(worst, residual);
    }
    return worst;
}
