#include "scheduler/report/run.h"

#include <math.h>

static int cell_count(const struct incr_run *run, const struct incr_class *class)
{
    return run->knowledge->machine.device_count * class->codelet->implementations;
}

const struct incr_class *incr_commonest_class(const struct incr_run *run,
                                              const struct incr_codelet *codelet)
{
    const struct incr_class *commonest = codelet->classes;
    uint64_t most = 0;
    for (const struct incr_class *class = codelet->classes; class; class = class->next) {
        uint64_t tasks = 0;
        for (int i = 0; i < cell_count(run, class); i++)
            tasks += class->cells[i].tasks;
        if (tasks > most) {
            most = tasks;
            commonest = class;
        }
    }
    return commonest;
}

static const struct incr_cell *busiest_cell(const struct incr_cell *cells, int count)
{
    const struct incr_cell *busiest = cells;
    for (int i = 1; i < count; i++)
        busiest = cells[i].work > busiest->work ? &cells[i] : busiest;
    return busiest;
}

/* By work, not by count: edge tiles may well be the commonest. */
double incr_typical_us(const struct incr_run *run, const struct incr_codelet *codelet, int device,
                       double *uncertainty)
{
    const struct incr_class *typical = codelet->classes;
    const struct incr_cell *busiest = typical->cells;
    for (const struct incr_class *class = codelet->classes; class; class = class->next) {
        const struct incr_cell *cell = busiest_cell(class->cells, cell_count(run, class));
        if (cell->work > busiest->work) {
            busiest = cell;
            typical = class;
        }
    }
    const struct incr_cell *own =
        busiest_cell(incr_cell_of(typical, device, 0), codelet->implementations);
    *uncertainty = own->tasks ? incr_average_uncertainty(&own->rate) : 1;
    return own->tasks ? own->rate.mean * busiest->work / busiest->tasks : 0;
}

/* An accelerator's first sample may be a warm-up, so a task or two follow its probe. Where tasks
 * come in many sizes, each is a probe, even on a device that is kept busy. */
static bool was_only_tried(const struct incr_usage *usage, double share, int workers)
{
    const double negligible_share = 0.05;
    if (share < negligible_share)
        return usage->tasks <= usage->probes + 2;
    return usage->tasks <= usage->probes && usage->tasks <= 2 * (uint64_t)workers;
}

static const char *reason_left_out(const struct incr_usage *usage, double share, int workers)
{
    if (!was_only_tried(usage, share, workers))
        return NULL;
    if (!usage->eligible)
        return usage->tasks ? NULL : "the codelet cannot run there";
    switch (usage->refusal) {
    case INCR_REFUSAL_SLOW:
        return "other devices finish its tasks sooner";
    case INCR_REFUSAL_TRANSFERS:
        return "transfers cost more than it gains";
    case INCR_REFUSAL_UNTRIED:
        return "a probe could cost more than it gains";
    case INCR_REFUSAL_RESERVED:
        return "its cores were kept for tasks that need them more";
    default:
        return usage->tasks ? NULL : "too few tasks were ready at once";
    }
}

struct incr_row incr_row_of(const struct incr_run *run, const struct incr_codelet *codelet,
                            int device)
{
    struct incr_row row = {.usage = &codelet->usage[device], .uncertainty = 1};
    double work = 0;
    for (int d = 0; d < run->knowledge->machine.device_count; d++)
        work += codelet->usage[d].work;
    row.share = work ? row.usage->work / work : 0;
    row.left_out =
        reason_left_out(row.usage, row.share, run->knowledge->machine.devices[device].workers);

    const struct incr_class *class = incr_commonest_class(run, codelet);
    const struct incr_cell *cell =
        incr_cell_of(class, device, class->forecasts[device].implementation);
    if (cell->tasks) {
        row.learned_us = cell->rate.mean * class->work;
        row.uncertainty = incr_average_uncertainty(&cell->rate);
    }
    return row;
}

uint64_t incr_codelet_tasks(const struct incr_run *run, const struct incr_codelet *codelet)
{
    uint64_t tasks = 0;
    for (int d = 0; d < run->knowledge->machine.device_count; d++)
        tasks += codelet->usage[d].tasks;
    return tasks;
}

uint64_t incr_run_tasks(const struct incr_run *run)
{
    uint64_t tasks = run->knowledge->untimed;
    for (int i = 0; i < run->knowledge->codelet_count; i++)
        tasks += incr_codelet_tasks(run, run->knowledge->codelets[i]);
    return tasks;
}

double incr_run_elapsed_us(const struct incr_run *run)
{
    return fmax(0, run->knowledge->latest_us - run->started_us);
}

double incr_cores_of_use(const struct incr_run *run, int device)
{
    const struct incr_device *self = &run->knowledge->machine.devices[device];
    return self->workers - incr_device_idle_us(run, device) / fmax(incr_run_elapsed_us(run), 1);
}

double incr_device_idle_us(const struct incr_run *run, int device)
{
    const struct incr_device *self = &run->knowledge->machine.devices[device];
    return fmax(0, self->workers * incr_run_elapsed_us(run) - self->compute_us - self->transfer_us);
}
