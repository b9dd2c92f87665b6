/* A linear programme, solved by the simplex method. In one unit of time, device d does y[j][d] of
 * job j, and the whole set of jobs gets done z times:
 *
 *     maximise z   where   z <= sum over d of y[j][d]                 for each job
 *                          sum over j of y[j][d] * times[j][d] <= 1   for each device
 */
#include "apps/incr/reports/split.h"

#include "apps/common/memory.h"

#include <math.h>
#include <stdlib.h>

static const double NEGLIGIBLE = 1e-11;

/* Columns: z, each y, a slack for each row, then the right side. The last row is the objective. */
struct tableau {
    size_t rows, columns;
    double *cells;
    size_t *basis; /* by row */
};

static double *row_at(const struct tableau *tableau, size_t row)
{
    return tableau->cells + row * (tableau->columns + 1);
}

static struct tableau set_up(const double *times, size_t jobs, size_t devices, double unit)
{
    struct tableau tableau = {.rows = jobs + devices};
    const size_t first_slack = 1 + jobs * devices;
    tableau.columns = first_slack + tableau.rows;
    tableau.cells = incr_allocate((tableau.rows + 1) * (tableau.columns + 1), sizeof(double));
    tableau.basis = incr_allocate(tableau.rows, sizeof *tableau.basis);
    for (size_t row = 0; row < tableau.rows; row++) {
        tableau.basis[row] = first_slack + row;
        row_at(&tableau, row)[first_slack + row] = 1;
        row_at(&tableau, row)[row < jobs ? 0 : tableau.columns] = 1;
    }
    for (size_t i = 0; i < jobs * devices; i++) {
        if (isfinite(times[i])) {
            row_at(&tableau, i / devices)[1 + i] = -1;
            row_at(&tableau, jobs + i % devices)[1 + i] = times[i] / unit;
        }
    }
    row_at(&tableau, tableau.rows)[0] = -1;
    return tableau;
}

/* Returns `rows` if no row limits the column. Ties go by Bland's rule, which cannot cycle. */
static size_t limiting_row(const struct tableau *tableau, size_t column)
{
    size_t best = tableau->rows;
    double least = INFINITY;
    for (size_t row = 0; row < tableau->rows; row++) {
        const double *cells = row_at(tableau, row);
        if (cells[column] <= NEGLIGIBLE)
            continue;
        const double ratio = fmax(cells[tableau->columns], 0) / cells[column];
        if (best == tableau->rows || ratio < least ||
            (ratio == least && tableau->basis[row] < tableau->basis[best])) {
            least = ratio;
            best = row;
        }
    }
    return best;
}

static void pivot(struct tableau *tableau, size_t row, size_t column)
{
    double *source = row_at(tableau, row);
    const double divisor = source[column];
    for (size_t i = 0; i <= tableau->columns; i++)
        source[i] /= divisor;
    for (size_t other = 0; other <= tableau->rows; other++) {
        double *target = row_at(tableau, other);
        const double factor = target[column];
        for (size_t i = 0; other != row && factor && i <= tableau->columns; i++)
            target[i] -= factor * source[i];
    }
    tableau->basis[row] = column;
}

static void maximise(struct tableau *tableau)
{
    const double *objective = row_at(tableau, tableau->rows);
    for (size_t column = 0; column < tableau->columns;) {
        const size_t row =
            objective[column] < -NEGLIGIBLE ? limiting_row(tableau, column) : tableau->rows;
        if (row < tableau->rows)
            pivot(tableau, row, column);
        column = row < tableau->rows ? 0 : column + 1;
    }
}

/* If each job ran on its best device, one after the other. */
static double serial_time(const double *times, size_t jobs, size_t devices)
{
    double total = 0;
    for (size_t job = 0; job < jobs; job++) {
        double best = INFINITY;
        for (size_t device = 0; device < devices; device++)
            best = fmin(best, times[job * devices + device]);
        total += best;
    }
    return total;
}

double incr_best_split(const double *times, size_t jobs, size_t devices, double *shares)
{
    for (size_t i = 0; shares && i < jobs * devices; i++)
        shares[i] = 0;
    const double unit = serial_time(times, jobs, devices);
    if (!unit || !isfinite(unit))
        return unit;
    struct tableau tableau = set_up(times, jobs, devices, unit);
    maximise(&tableau);
    const double rounds = row_at(&tableau, tableau.rows)[tableau.columns];
    for (size_t row = 0; shares && row < tableau.rows; row++) {
        const size_t column = tableau.basis[row];
        if (column >= 1 && column <= jobs * devices)
            shares[column - 1] = fmin(row_at(&tableau, row)[tableau.columns] / rounds, 1);
    }
    free(tableau.cells);
    free(tableau.basis);
    return unit / rounds;
}
