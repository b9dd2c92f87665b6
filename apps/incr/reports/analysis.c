#include "apps/incr/reports/analysis.h"

#include "apps/incr/print.h"
#include "apps/incr/reports/advice.h"
#include "apps/incr/reports/limits.h"

#include <math.h>
#include <stdlib.h>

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
    const double work = incr_codelet_work(report, codelet);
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
    free(order);
    const struct incr_report_limits *limits = &report->limits;
    return json_pack("{ss ss sI sf so ss? so so so so}", "host", report->host, "starpu_version",
                     report->starpu_version, "tasks", (json_int_t)report->tasks, "elapsed_us",
                     report->elapsed_us, "lower_bound_us", incr_json_figure(limits->bound_us),
                     "limited_by", limits->known ? incr_cause_words(limits->cause).name : NULL,
                     "limits", incr_limits_json(report), "advice", incr_advice(report), "devices",
                     devices_json(report), "codelets", codelets);
}
