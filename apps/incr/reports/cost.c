/* Reports with tasks of about one size are pooled. Between such pools, and beyond them, a task's
 * time follows a curve: the time of a tile product does not grow as its bytes do. */
#include "apps/incr/reports/cost.h"

#include "apps/common/memory.h"
#include "apps/incr/predict/series.h"

#include <math.h>
#include <stdlib.h>

/* Sums over the runs whose tasks had about this size, which is their mean by work. */
struct pool {
    double task_size, tasks, work, compute_us, total_us;
};

struct pools {
    size_t count;
    struct pool *items;
};

/* A core waits for data only if some accelerator has it. */
static void add_row(struct pool *pool, const struct incr_report_device *device,
                    const struct incr_report_row *row, bool cores_only)
{
    const double compute_us = row->tasks * row->mean_us - row->warm_up_us;
    const double waited_us = cores_only ? 0 : row->tasks * (row->transfer_us + device->overhead_us);
    const double fetch_us = incr_is_accelerator(device) ? row->tasks * row->fetch_us : 0;
    pool->tasks += row->tasks;
    pool->work += row->work;
    pool->compute_us += compute_us;
    /* A device that did little had time to hide its transfers. At full load they set its pace. */
    pool->total_us += fmax(compute_us + waited_us, fetch_us);
}

static struct pool *pool_for(struct pools *pools, double task_size)
{
    for (size_t p = 0; p < pools->count; p++)
        if (incr_sizes_are_alike(pools->items[p].task_size, task_size))
            return &pools->items[p];
    pools->items[pools->count] = (struct pool){.task_size = task_size};
    return &pools->items[pools->count++];
}

/* From the runs on just the devices of `only_on`, or from all if that is NULL. */
static struct pools gather(const struct incr_workload *workload, size_t codelet, size_t device,
                           const struct incr_device_set *only_on, bool cores_only)
{
    struct pools pools = {.items = incr_allocate(workload->report_count, sizeof *pools.items)};
    const char *name = workload->codelets[codelet]->name;
    for (size_t r = 0; r < workload->report_count; r++) {
        const struct incr_report *report = &workload->reports[r];
        const size_t d = incr_report_device(report, workload->devices[device]->name);
        if (d == report->device_count || (only_on && !incr_ran_on(workload, report, only_on)))
            continue;
        const double task_size = incr_load_of(report, name).task_size;
        for (const struct incr_report_codelet *named = incr_report_named(report, name); named;
             named = named->namesake) {
            const struct incr_report_row *row = &named->rows[d];
            if (!row->work)
                continue;
            struct pool *pool = pool_for(&pools, task_size);
            add_row(pool, &report->devices[d], row, cores_only);
            pool->task_size += (task_size - pool->task_size) * row->work / pool->work;
        }
    }
    return pools;
}

static struct incr_prediction task_time(const struct pools *pools, const char *unit,
                                        double task_size, bool total)
{
    struct incr_series series = {.unit = incr_format("%s", unit), .count = pools->count};
    series.measurements = incr_allocate(pools->count, sizeof *series.measurements);
    for (size_t p = 0; p < pools->count; p++) {
        const struct pool *pool = &pools->items[p];
        const double sum_us = fmax(total ? pool->total_us : pool->compute_us, 1e-3);
        series.measurements[p] = (struct incr_measurement){
            pool->task_size, sum_us / pool->work * pool->task_size / 1e6, 0};
    }
    const struct incr_prediction time = incr_series_predict(&series, task_size);
    free(series.measurements);
    free(series.unit);
    return time;
}

static struct incr_cost cost_at(const struct pools *pools, const char *unit, double task_size)
{
    if (!pools->count)
        return (struct incr_cost){0, INFINITY, INFINITY, INFINITY, INFINITY};
    struct incr_cost cost = {0};
    bool measured = false;
    for (size_t p = 0; p < pools->count; p++) {
        cost.tasks += pools->items[p].tasks;
        measured |= incr_sizes_are_alike(pools->items[p].task_size, task_size);
    }
    const double to_cost = 1e6 / task_size;
    const struct incr_prediction total = task_time(pools, unit, task_size, true);
    cost.compute_us = to_cost * task_time(pools, unit, task_size, false).seconds;
    cost.total_us = to_cost * total.seconds;
    cost.low_us = to_cost * (measured ? total.seconds : total.low_seconds);
    cost.high_us = to_cost * (measured ? total.seconds : total.high_seconds);
    return cost;
}

/* A device that met one size only, as cores do that sit out the large tiles, shows no growth of its
 * own. Its cost for a unit of work is taken to rise as the steepest of the others' does. */
static double borrowed_rise(const struct incr_workload *workload, size_t codelet, double from_size,
                            double to_size)
{
    const char *unit = workload->codelets[codelet]->unit;
    double rise = 1;
    for (size_t d = 0; to_size > from_size && d < workload->device_count; d++) {
        const struct pools pools = gather(workload, codelet, d, NULL, false);
        if (pools.count > 1)
            rise = fmax(rise, cost_at(&pools, unit, to_size).compute_us /
                                  cost_at(&pools, unit, from_size).compute_us);
        free(pools.items);
    }
    return rise;
}

/* Runs on the very same devices give the cost, where they can. */
struct incr_cost incr_cost_of(const struct incr_workload *workload, size_t codelet, size_t device,
                              double task_size, const struct incr_device_set *set)
{
    bool cores_only = set;
    for (size_t d = 0; set && d < workload->device_count; d++)
        cores_only &= !set->workers[d] || !incr_is_accelerator(workload->devices[d]);
    struct pools pools = gather(workload, codelet, device, set, cores_only);
    if (!pools.count) {
        free(pools.items);
        pools = gather(workload, codelet, device, NULL, cores_only);
    }
    struct incr_cost cost = cost_at(&pools, workload->codelets[codelet]->unit, task_size);
    if (pools.count == 1) {
        const double rise = borrowed_rise(workload, codelet, pools.items[0].task_size, task_size);
        cost.compute_us *= rise;
        cost.total_us *= rise;
        cost.high_us = fmax(cost.high_us, cost.total_us);
    }
    free(pools.items);
    return cost;
}
