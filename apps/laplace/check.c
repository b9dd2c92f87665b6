#include "apps/laplace/check.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/common/real.h"
#include "apps/laplace/convergence.h"

#include <math.h>
#include <stdlib.h>

/* The kernels round as this code does. The margin is for devices that flush tiny numbers to 0. */
static const double MAX_ERROR_DOUBLE = 1e-12, MAX_ERROR_SINGLE = 1e-6;

static double cell_of(const struct check *check, size_t index)
{
    return incr_real_get(check->cells, check->single_precision, index);
}

struct check *check_start(struct input *input, bool is_chebyshev)
{
    const size_t cell_bytes = incr_real_bytes(input->single_precision);
    incr_require_memory((double)input->rows * (double)input->columns * (double)cell_bytes *
                            (1 + is_chebyshev),
                        "--check's copy of the grid");
    struct check *check = incr_allocate(1, sizeof *check);
    *check = (struct check){input->rows, input->columns, input->single_precision,
                            .cells = incr_allocate(input->rows * input->columns, cell_bytes)};
    if (is_chebyshev)
        check->previous = incr_allocate(input->rows * input->columns, cell_bytes);
    input_read(check->cells, 0, check->rows, input);
    for (size_t i = 0; i < check->rows * check->columns; i++) {
        check->scale = fmax(check->scale, fabs(cell_of(check, i)));
        if (is_chebyshev)
            incr_real_set(check->previous, check->single_precision, i, cell_of(check, i));
    }
    return check;
}

static double mean_of(bool single_precision, double up, double down, double left, double right)
{
    if (single_precision)
        return ((float)up + (float)down + (float)left + (float)right) / 4;
    return (up + down + left + right) / 4;
}

/* Chebyshev's new value of a cell, whose present one becomes the level before. */
static double accelerate(struct check *check, size_t index, double mean, double weight)
{
    const double before = incr_real_get(check->previous, check->single_precision, index);
    incr_real_set(check->previous, check->single_precision, index, cell_of(check, index));
    if (check->single_precision)
        return (float)before + (float)weight * ((float)mean - (float)before);
    return before + weight * (mean - before);
}

/* Works in place: `above` keeps the old values of the row before. */
static void iterate_once(struct check *check, double *above, double weight)
{
    const size_t columns = check->columns;
    for (size_t column = 0; column < columns; column++)
        above[column] = cell_of(check, column);
    for (size_t row = 1; row + 1 < check->rows; row++) {
        above[0] = cell_of(check, row * columns);
        for (size_t column = 1; column + 1 < columns; column++) {
            const size_t i = row * columns + column;
            const double mean =
                mean_of(check->single_precision, above[column], cell_of(check, i + columns),
                        above[column - 1], cell_of(check, i + 1));
            above[column] = cell_of(check, i);
            incr_real_set(check->cells, check->single_precision, i,
                          check->previous ? accelerate(check, i, mean, weight) : mean);
        }
    }
}

void check_iterate(struct check *check, size_t iterations)
{
    double *above = incr_allocate(check->columns, sizeof *above);
    const struct convergence convergence =
        convergence_of(check->rows, check->columns, check->single_precision);
    for (size_t done = 0; done < iterations; done++) {
        incr_progress((double)done / (double)iterations, "checking");
        iterate_once(check, above, chebyshev_weight(&convergence, done));
    }
    incr_progress_clear();
    free(above);
}

void check_rows(struct check *check, const void *cells, size_t first, size_t count)
{
    for (size_t i = 0; i < count * check->columns; i++) {
        const double error = fabs(incr_real_get(cells, check->single_precision, i) -
                                  cell_of(check, first * check->columns + i));
        check->error = fmax(check->error, isnan(error) ? INFINITY : error);
    }
}

double check_finish(struct check *check)
{
    const double error = check->error > 0 ? check->error / check->scale : 0;
    if (error > (check->single_precision ? MAX_ERROR_SINGLE : MAX_ERROR_DOUBLE))
        incr_fail("check failed: a cell differs from the serial result by %g", check->error);
    free(check->cells);
    free(check->previous);
    free(check);
    return error;
}
