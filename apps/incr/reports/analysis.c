#include "apps/incr/reports/analysis.h"

#include "apps/common/memory.h"
#include "apps/incr/print.h"
#include "apps/incr/reports/advice.h"
#include "apps/incr/reports/split.h"

#include <math.h>
#include <stdlib.h>

/* Leaving the lesser codelets out keeps the bound a bound, and its cost small. */
enum {
    BOUND_CELLS = 4096
};

static double work_of(const struct incr_report *report, const struct incr_report_codelet *codelet)
{
    double work = 0;
    for (size_t d = 0; d < report->device_count; d++)
        work += codelet->rows[d].work;
    return work;
}

/* The time of the best split of the work, at the mean speeds that the devices showed, with no
 * transfer, warm-up or dependency. */
static double lower_bound_us(const struct incr_report *report, const size_t *order)
{
    const size_t devices = report->device_count;
    const size_t count = fmin(report->codelet_count, fmax((double)BOUND_CELLS / devices, 1));
    double *times = incr_allocate(count * devices + 1, sizeof *times);
    for (size_t i = 0; i < count * devices; i++) {
        const struct incr_report_codelet *codelet = &report->codelets[order[i / devices]];
        const struct incr_report_row *row = &codelet->rows[i % devices];
        const double compute_us = row->tasks * row->mean_us - row->warm_up_us;
        times[i] = row->work ? compute_us / row->work * work_of(report, codelet) /
                                   report->devices[i % devices].workers
                             : INFINITY;
    }
    const double bound_us = incr_best_split(times, count, devices, NULL);
    free(times);
    return bound_us;
}

static json_t *devices_json(const struct incr_report *report)
{
    json_t *devices = json_array();
    for (size_t d = 0; d < report->device_count; d++) {
        const struct incr_report_device *device = &report->devices[d];
        const double idle_us =
            device->workers * report->elapsed_us - device->compute_us - device->transfer_us;
        incr_json_append(devices, json_pack("{ss ss si sf sf so}", "name", device->name, "model",
                                            device->model, "workers", device->workers, "compute_us",
                                            device->compute_us, "transfer_us", device->transfer_us,
                                            "idle_us", incr_json_figure(fmax(idle_us, 0))));
    }
    return devices;
}

static json_t *typical_json(const struct incr_report_size *typical)
{
    if (!typical->learned_us)
        return json_null();
    return json_pack("{sf ss sf sf}", "size", typical->size, "unit", typical->unit, "learned_us",
                     typical->learned_us, "uncertainty", typical->uncertainty);
}

static json_t *codelet_json(const struct incr_report *report,
                            const struct incr_report_codelet *codelet)
{
    const double work = work_of(report, codelet);
    json_t *rows = json_array();
    for (size_t d = 0; d < report->device_count; d++) {
        const struct incr_report_row *row = &codelet->rows[d];
        incr_json_append(
            rows,
            json_pack("{ss sI so so so sf sI ss? so}", "device", report->devices[d].name, "tasks",
                      (json_int_t)row->tasks, "share",
                      incr_json_figure(work ? row->work / work : 0), "learned_us",
                      incr_json_figure(row->learned_us ? row->learned_us : NAN), "uncertainty",
                      incr_json_figure(row->learned_us ? row->uncertainty : NAN), "transfer_us",
                      row->transfer_us, "probes", (json_int_t)row->probes, "left_out",
                      row->left_out, "typical", typical_json(&row->typical)));
    }
    return json_pack("{ss sf ss so so}", "name", codelet->name, "size", codelet->size, "unit",
                     codelet->unit, "compute_us",
                     incr_json_figure(incr_codelet_compute_us(report, codelet)), "devices", rows);
}

json_t *incr_analysis(const struct incr_report *report)
{
    size_t *order = incr_codelets_by_time(report);
    json_t *codelets = json_array();
    for (size_t c = 0; c < report->codelet_count; c++)
        incr_json_append(codelets, codelet_json(report, &report->codelets[order[c]]));
    const double bound_us = lower_bound_us(report, order);
    free(order);
    return json_pack("{ss ss sI sf so so so so}", "host", report->host, "starpu_version",
                     report->starpu_version, "tasks", (json_int_t)report->tasks, "elapsed_us",
                     report->elapsed_us, "lower_bound_us", incr_json_figure(bound_us), "advice",
                     incr_advice(report), "devices", devices_json(report), "codelets", codelets);
}
