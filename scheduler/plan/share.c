#include "scheduler/plan/share.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- One job ---- */

/* As a part of a run: too little to move data for. */
static const double SMALL_GAIN = 0.02;
/* For each run so far: what is repeated at all is usually repeated often. */
static const double RUNS_TO_COME = 4;
static const double ROUGH_TIME = 1e-3, EXACT_TIME = 1e-13;

double incr_party_end_us(const struct incr_party *party, double units)
{
    if (units == 0 || units > party->most_units)
        return units == 0 ? 0 : INFINITY;
    return party->start_us + fmin(units / party->early_units_per_us,
                                  fmax(party->least_us, units / party->units_per_us));
}

double incr_parties_units(const struct incr_party *parties, size_t count, double time_us)
{
    double units = 0;
    for (const struct incr_party *party = parties; party < parties + count; party++) {
        const double own_us = time_us - party->start_us;
        const double rate =
            own_us < party->least_us ? party->early_units_per_us : party->units_per_us;
        if (own_us > 0 && rate > 0)
            units += floor(own_us * rate < party->most_units ? own_us * rate : party->most_units);
    }
    return units;
}

/* By bisection. Units that several parties would end at the very same time are dealt in proportion.
 */
double incr_share(const struct incr_party *parties, size_t count, uint64_t units, uint64_t *shares)
{
    double rate = 0;
    for (size_t p = 0; p < count; p++)
        rate += parties[p].units_per_us;
    const bool fits = incr_parties_units(parties, count, INFINITY) >= (double)units;
    double early_us = 0, late_us = !fits ? INFINITY : units > 0 ? (double)units / rate : 0;
    while (fits && incr_parties_units(parties, count, late_us) < (double)units) {
        early_us = late_us;
        late_us = late_us > 0 ? 2 * late_us : 1;
    }
    for (double step_us;
         (step_us = late_us - early_us) > (shares ? EXACT_TIME : ROUGH_TIME) * late_us;) {
        const double middle_us = early_us + step_us / 2;
        if (middle_us == early_us)
            break;
        *(incr_parties_units(parties, count, middle_us) < (double)units ? &early_us : &late_us) =
            middle_us;
    }
    uint64_t left = shares ? units - (uint64_t)incr_parties_units(parties, count, early_us) : 0;
    double ties = incr_parties_units(parties, count, late_us) - (double)(units - left);
    for (size_t p = 0; shares && p < count; p++) {
        const double sure = incr_parties_units(&parties[p], 1, early_us);
        const double tied = incr_parties_units(&parties[p], 1, late_us) - sure;
        const double more = fmin(tied, left > 0 && tied > 0 ? ceil((double)left * tied / ties) : 0);
        ties -= tied;
        shares[p] = (uint64_t)(sure + more);
        left -= (uint64_t)more;
    }
    return late_us;
}

bool incr_share_move_pays(double present_us, double best_us, double doubt, double move_us,
                          double runs_to_come)
{
    return best_us < (1 - fmax(SMALL_GAIN, doubt)) * present_us &&
           (present_us - best_us) * runs_to_come > move_us;
}

double incr_share_runs_to_come(double runs)
{
    return RUNS_TO_COME * runs;
}

/* ---- Several jobs ----
 *
 * A linear programme, solved by the simplex method. Device d does the share x[j][d] of job j:
 *
 *     minimise T   where   sum over d of x[j][d] = 1                  for each job
 *                          sum over j of x[j][d] * times[j][d] <= T   for each device
 *
 * Few jobs are ever shared between devices, so a pivot changes few rows. */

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

static double solve(const double *times, size_t jobs, size_t devices, double *shares,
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

/* The tableau grows as the square of the jobs, so many jobs are solved in groups, each as one job.
 * A solution's prices then divide the groups, until they prove that nothing better exists. */
enum {
    FEW_JOBS = 32
};
static const double NEGLIGIBLE_GAP = 1e-9;

struct grouping {
    size_t count;
    size_t *of_job;
    double *times, *shares; /* by group and device */
    size_t *heirs; /* likewise: the new group, from 1, of the jobs that prefer the device */
};

/* Divides each group by its jobs' cheapest devices. Returns what all jobs cost there, which is a
 * time that no split can beat. */
static double divide(struct grouping *groups, const double *times, size_t jobs, size_t devices,
                     const double *prices)
{
    memset(groups->heirs, 0, groups->count * devices * sizeof *groups->heirs);
    memset(groups->times, 0, jobs * devices * sizeof *groups->times);
    groups->count = 0;
    double bound = 0;
    for (size_t job = 0; job < jobs; job++) {
        const double *own = times + job * devices;
        size_t best = fastest(own, 0, devices);
        for (size_t d = 0; d < devices; d++)
            best = prices[d] * own[d] < prices[best] * own[best] ? d : best;
        bound += prices[best] * own[best];
        size_t *heir = &groups->heirs[groups->of_job[job] * devices + best];
        *heir = *heir ? *heir : ++groups->count;
        groups->of_job[job] = *heir - 1;
        for (size_t d = 0; d < devices; d++)
            groups->times[groups->of_job[job] * devices + d] += own[d];
    }
    return bound;
}

static double solve_in_groups(struct grouping *groups, const double *times, size_t jobs,
                              size_t devices, double *shares, double *prices)
{
    for (size_t d = 0; d < devices; d++)
        prices[d] = 1.0 / devices;
    divide(groups, times, jobs, devices, prices);
    for (;;) {
        const size_t count = groups->count;
        const double time = solve(groups->times, count, devices, groups->shares, prices);
        for (size_t i = 0; shares && i < jobs * devices; i++)
            shares[i] =
                times[i] ? groups->shares[groups->of_job[i / devices] * devices + i % devices] : 0;
        if (!isfinite(time) ||
            divide(groups, times, jobs, devices, prices) >= (1 - NEGLIGIBLE_GAP) * time ||
            groups->count == count)
            return time;
    }
}

double incr_best_split(const double *times, size_t jobs, size_t devices, double *shares,
                       double *prices)
{
    if (jobs <= FEW_JOBS)
        return solve(times, jobs, devices, shares, prices);
    const size_t cells = jobs * devices;
    double *figures = calloc(2 * cells + devices, sizeof *figures), time = NAN;
    size_t *numbers = calloc(jobs + cells, sizeof *numbers);
    if (figures && numbers) {
        struct grouping groups = {1, numbers, figures, figures + cells, numbers + jobs};
        time = solve_in_groups(&groups, times, jobs, devices, shares,
                               prices ? prices : figures + 2 * cells);
    }
    free(figures);
    free(numbers);
    return time;
}

/* ---- Prices for a running program ---- */

/* The split of the work is first soft, so that prices move far, and is then sharpened in stages. */
enum {
    STAGES = 5,
    STEPS_PER_STAGE = 3
};
/* Keeps the price of a device with nothing to do above zero. */
static const double LEAST_LOAD = 1e-3;

/* Adds the job's work to the devices' loads. Each takes a part in proportion to its speed, over its
 * cost to the power 2^stage. */
static void spread(const struct incr_priced_job *job, const int *members, const double *prices,
                   int stage, double *loads_us)
{
    double appeal[INCR_MAX_DEVICES], least_cost = INFINITY, speed = 0;
    INCR_EACH_BIT (d, job->devices)
        least_cost = fmin(least_cost, prices[d] * job->us_per_work[d]);
    INCR_EACH_BIT (d, job->devices) {
        appeal[d] = least_cost / (prices[d] * job->us_per_work[d]);
        for (int i = 0; i < stage; i++)
            appeal[d] *= appeal[d];
        speed += appeal[d] * members[d] / job->us_per_work[d];
    }
    INCR_EACH_BIT (d, job->devices)
        loads_us[d] += job->work * appeal[d] / speed;
}

/* Raises the price of a device that would end late, and lowers that of one that would idle. */
static void adjust(uint32_t devices, const int *members, double *prices, int stage,
                   const double *loads_us)
{
    double longest_us = 0, total = 0;
    INCR_EACH_BIT (d, devices)
        longest_us = fmax(longest_us, loads_us[d]);
    INCR_EACH_BIT (d, devices) {
        double factor = longest_us > 0 ? fmax(loads_us[d] / longest_us, LEAST_LOAD) : 1;
        for (int i = 0; i < stage; i++)
            factor = sqrt(factor);
        prices[d] *= factor;
        total += prices[d] * members[d];
    }
    INCR_EACH_BIT (d, devices)
        prices[d] /= total;
}

int incr_share_prices(const struct incr_priced_job *jobs, int count, uint32_t devices,
                      const int *members, double *prices)
{
    const int steps = __builtin_popcount(devices) > 1 && count ? STAGES * STEPS_PER_STAGE : 1;
    for (int step = 0; step < steps; step++) {
        double loads_us[INCR_MAX_DEVICES] = {0};
        for (int i = 0; i < count; i++)
            spread(&jobs[i], members, prices, step / STEPS_PER_STAGE, loads_us);
        adjust(devices, members, prices, step / STEPS_PER_STAGE, loads_us);
    }
    return steps;
}
