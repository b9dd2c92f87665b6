#include "apps/incr/predict/growth.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/incr/predict/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Runs must differ by this factor to show how the program grows. */
static const double DISTINCT_RUNS = 1.2;
/* Edge tiles move the mean size of tasks a little. A part of the growth below this is none. */
static const double NEGLIGIBLE_PART = 0.15;

/* One codelet in one report. */
struct step {
    double size; /* of the problem, or else the codelet's work */
    struct incr_load load;
};

static void scale_sizes(struct incr_report *report, const char *name, double factor)
{
    for (struct incr_report_codelet *codelet = incr_report_named(report, name); codelet;
         codelet = codelet->namesake) {
        codelet->unit = "size_base";
        for (size_t d = 0; d < report->device_count; d++) {
            report->work += (factor - 1) * codelet->rows[d].work;
            codelet->rows[d].work *= factor;
            for (size_t s = 0; s < codelet->rows[d].size_count; s++)
                codelet->rows[d].sizes[s].size *= factor;
        }
    }
}

void incr_size_tasks_by_run(struct incr_report *reports, size_t count, const double *run_sizes)
{
    size_t least = 0, most = 0;
    for (size_t r = 1; r < count; r++) {
        least = run_sizes[r] < run_sizes[least] ? r : least;
        most = run_sizes[r] > run_sizes[most] ? r : most;
    }
    if (run_sizes[most] < DISTINCT_RUNS * run_sizes[least])
        return;
    for (size_t c = 0; c < reports[most].codelet_count; c++) {
        const char *name = reports[most].codelets[c].name;
        if (incr_report_named(&reports[most], name) != &reports[most].codelets[c])
            continue;
        const double work = incr_load_of(&reports[most], name).work;
        if (fabs(incr_load_of(&reports[least], name).work - work) < 1e-6 * work)
            for (size_t r = 0; r < count; r++)
                scale_sizes(&reports[r], name, run_sizes[r] / run_sizes[most]);
    }
}

/* Work is counted, not timed, so two sizes that fit a usual power exactly leave no doubt. */
static bool follows_power(const struct incr_series *sorted, double power)
{
    const struct incr_measurement *first = sorted->measurements, *last = first + sorted->count - 1;
    const double expected = first->seconds * pow(last->size / first->size, round(4 * power) / 4);
    return last->size > first->size && fabs(expected / last->seconds - 1) < 0.005;
}

/* Each codelet's work follows its own curve: a factorisation's updates outgrow its panels. */
static double work_at(const struct step *steps, size_t count, double size,
                      struct incr_growth *growth)
{
    struct incr_series series = {.count = count};
    series.measurements = incr_allocate(count, sizeof *series.measurements);
    for (size_t i = 0; i < count; i++)
        series.measurements[i] = (struct incr_measurement){steps[i].size, steps[i].load.work, 0};
    const struct incr_prediction work = incr_series_predict(&series, size);
    if (!follows_power(&series, work.power)) {
        growth->low = work.low_seconds / work.seconds;
        growth->high = work.high_seconds / work.seconds;
        growth->doubt = work.doubt;
    }
    free(series.measurements);
    return work.seconds;
}

/* The step nearest to `size`, among those that differ from `apart` if that is not NULL. */
static const struct step *nearest(const struct step *steps, size_t count, double size,
                                  const struct step *apart)
{
    const struct step *best = NULL;
    for (const struct step *step = steps; step < steps + count; step++)
        if ((!apart || fabs(log(step->size / apart->size)) >= log(DISTINCT_RUNS)) &&
            (!best || fabs(log(step->size / size)) < fabs(log(best->size / size))))
            best = step;
    return best;
}

/* Tasks take the part of the work's growth that they took between the two nearest reports. */
static double task_size_at(const struct step *steps, size_t count, double size, double work,
                           struct incr_growth *growth)
{
    const struct step *near = nearest(steps, count, size, NULL);
    const struct step *other = nearest(steps, count, size, near);
    if (!other || other->load.work == near->load.work)
        return near->load.task_size;
    const double part =
        log(near->load.task_size / other->load.task_size) / log(near->load.work / other->load.work);
    if (part < NEGLIGIBLE_PART) {
        growth->way = "more_tasks";
        return near->load.task_size;
    }
    growth->way = part > 1 - NEGLIGIBLE_PART ? "larger_tasks" : "both";
    return fmin(work, near->load.task_size * pow(work / near->load.work, part));
}

struct incr_growth incr_grow(const struct incr_workload *workload, const double *run_sizes,
                             double size)
{
    struct incr_load *loads = incr_loads_in(workload, workload->largest);
    struct step *steps = incr_allocate(workload->report_count, sizeof *steps);
    size_t *order = incr_codelets_by_time(workload->largest);
    const char *heaviest = workload->largest->codelets[order[0]].name;
    struct incr_growth result = {0};
    for (size_t c = 0; c < workload->codelet_count; c++) {
        const char *name = workload->codelets[c]->name;
        size_t count = 0;
        for (size_t r = 0; r < workload->report_count; r++) {
            const struct incr_load load = incr_load_of(&workload->reports[r], name);
            if (load.work)
                steps[count++] = (struct step){run_sizes ? run_sizes[r] : load.work, load};
        }
        struct incr_growth growth = {.low = 1, .high = 1};
        const double work =
            run_sizes && count ? work_at(steps, count, size, &growth) : size * loads[c].work;
        if (!isfinite(work))
            incr_fail("the work at a size of %g is too large to count", size);
        if (work)
            loads[c] = (struct incr_load){
                work, task_size_at(steps, count, run_sizes ? size : work, work, &growth)};
        if (strcmp(name, heaviest) == 0)
            result = growth;
    }
    free(order);
    free(steps);
    result.loads = loads;
    return result;
}
