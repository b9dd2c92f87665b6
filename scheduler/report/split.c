/* A linear programme, solved by the simplex method. Device d does the share x[j][d] of job j:
 *
 *     minimise T   where   sum over d of x[j][d] = 1                  for each job
 *                          sum over j of x[j][d] * times[j][d] <= T   for each device
 *
 * Few jobs are ever shared between devices, so a pivot changes few rows. */
#include "scheduler/report/split.h"

#include <math.h>
#include <stdlib.h>

static const double NEGLIGIBLE = 1e-11, ROUNDING = 1e-15;

/* Columns: T, each x, a slack for each device, then the right side. The last row is the objective.
 */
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
    tableau.columns = first_slack + devices;
    tableau.cells = calloc((tableau.rows + 1) * (tableau.columns + 1), sizeof(double));
    tableau.basis = calloc(tableau.rows, sizeof *tableau.basis);
    if (!tableau.cells || !tableau.basis) {
        free(tableau.cells);
        free(tableau.basis);
        return (struct tableau){0};
    }
    for (size_t job = 0; job < jobs; job++)
        row_at(&tableau, job)[tableau.columns] = 1;
    for (size_t device = 0; device < devices; device++) {
        tableau.basis[jobs + device] = first_slack + device;
        row_at(&tableau, jobs + device)[first_slack + device] = 1;
        row_at(&tableau, jobs + device)[0] = -1;
    }
    for (size_t i = 0; i < jobs * devices; i++) {
        if (isfinite(times[i])) {
            row_at(&tableau, i / devices)[1 + i] = 1;
            row_at(&tableau, jobs + i % devices)[1 + i] = times[i] / unit;
        }
    }
    row_at(&tableau, tableau.rows)[0] = 1;
    return tableau;
}

/* Returns `rows` if no row limits the column. */
static size_t limiting_row(const struct tableau *tableau, size_t column)
{
    size_t best = tableau->rows;
    double least = INFINITY;
    for (size_t row = 0; row < tableau->rows; row++) {
        const double *cells = row_at(tableau, row);
        if (cells[column] <= NEGLIGIBLE)
            continue;
        const double ratio = fmax(cells[tableau->columns], 0) / cells[column];
        if (ratio < least) {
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
        if (other == row || fabs(factor) < ROUNDING)
            continue;
        for (size_t i = 0; i <= tableau->columns; i++)
            target[i] -= factor * source[i];
    }
    tableau->basis[row] = column;
}

/* The steepest column enters. The cap on steps is far above need, and guards against cycling. */
static void minimise(struct tableau *tableau)
{
    const double *objective = row_at(tableau, tableau->rows);
    for (size_t step = 0; step < 20 * tableau->columns; step++) {
        size_t column = 0;
        for (size_t i = 1; i < tableau->columns; i++)
            column = objective[i] < objective[column] ? i : column;
        const size_t row = limiting_row(tableau, column);
        if (objective[column] > -NEGLIGIBLE || row == tableau->rows)
            return;
        pivot(tableau, row, column);
    }
}

/* The index in `times` of the job's fastest device. */
static size_t fastest(const double *times, size_t job, size_t devices)
{
    size_t best = job * devices;
    for (size_t i = best + 1; i < (job + 1) * devices; i++)
        best = times[i] < times[best] ? i : best;
    return best;
}

/* Each job goes to its fastest device, and T is the time of the busiest. */
static void start(struct tableau *tableau, const double *times, size_t jobs, size_t devices)
{
    for (size_t job = 0; job < jobs; job++)
        pivot(tableau, job, 1 + fastest(times, job, devices));
    size_t busiest = jobs;
    for (size_t row = jobs; row < tableau->rows; row++)
        if (row_at(tableau, row)[tableau->columns] < row_at(tableau, busiest)[tableau->columns])
            busiest = row;
    pivot(tableau, busiest, 0);
}

double incr_best_split(const double *times, size_t jobs, size_t devices, double *shares,
                       double *prices)
{
    for (size_t device = 0; prices && device < devices; device++)
        prices[device] = 1.0 / devices;
    for (size_t i = 0; shares && i < jobs * devices; i++)
        shares[i] = 0;
    double unit = 0;
    for (size_t job = 0; job < jobs; job++)
        unit += times[fastest(times, job, devices)];
    if (!unit || !isfinite(unit))
        return unit;
    struct tableau tableau = set_up(times, jobs, devices, unit);
    if (!tableau.cells)
        return NAN;
    start(&tableau, times, jobs, devices);
    minimise(&tableau);
    for (size_t device = 0; prices && device < devices; device++)
        prices[device] =
            fmax(0, row_at(&tableau, tableau.rows)[tableau.columns - devices + device]);
    for (size_t row = 0; shares && row < tableau.rows; row++) {
        const size_t column = tableau.basis[row];
        if (column >= 1 && column <= jobs * devices && times[column - 1])
            shares[column - 1] = fmin(row_at(&tableau, row)[tableau.columns], 1);
    }
    const double time = -row_at(&tableau, tableau.rows)[tableau.columns] * unit;
    free(tableau.cells);
    free(tableau.basis);
    return time;
}
