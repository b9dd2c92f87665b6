#include "apps/incr/reports/advice.h"

#include "apps/incr/print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* StarPU spends about a tenth of these times on each task. */
static const double SHORT_CORE_TASK_US = 20, SHORT_ACCELERATOR_TASK_US = 200;
/* A codelet with less of the run's tasks and of its computing is not worth tuning. */
static const double NOTABLE_SHARE = 0.1;
/* Workers idle for more of the run than this, with nothing queued for as long, lacked tasks. */
static const double NOTABLE_IDLENESS = 0.3;

enum {
    ENOUGH_TASKS = 8,
    MAX_ADVICE = 12
};

static void advise(json_t *advice, const char *kind, json_t *title, json_t *text)
{
    incr_json_append(advice, json_pack("{ss so so}", "kind", kind, "title", title, "text", text));
}

static struct incr_text duration_us(double time_us)
{
    return incr_duration(time_us / 1e6);
}

static void check_tiles(json_t *advice, const struct incr_report_device *device,
                        const char *codelet, const struct incr_report_row *row)
{
    const double short_us = incr_is_accelerator(device)
                                ? fmax(SHORT_ACCELERATOR_TASK_US, 3 * device->overhead_us)
                                : SHORT_CORE_TASK_US;
    const double task_us = row->mean_us - row->warm_up_us / fmax(row->tasks, 1);
    if (row->tasks >= ENOUGH_TASKS && task_us < short_us)
        advise(advice, "small_tiles", json_sprintf("Tiles are too small for %s", device->name),
               json_sprintf("A task of %s takes %s there. Below about %s, starting a task is a "
                            "large part of its cost. Use fewer, larger tiles.",
                            codelet, duration_us(task_us).letters, duration_us(short_us).letters));
}

/* A task's time on the fastest core, or 0 if no core ran one. */
static double core_us(const struct incr_report *report, const struct incr_report_codelet *codelet)
{
    double fastest_us = 0;
    for (size_t d = 0; d < report->device_count; d++) {
        const double time_us = codelet->rows[d].learned_us;
        if (!incr_is_accelerator(&report->devices[d]) && time_us)
            fastest_us = fastest_us ? fmin(fastest_us, time_us) : time_us;
    }
    return fastest_us;
}

static void check_transfers(json_t *advice, const struct incr_report *report,
                            const struct incr_report_codelet *codelet, size_t device)
{
    static const char remedy[] = "Do more work on each tile while it is on the device, and "
                                 "allocate the data as pinned memory";
    const struct incr_report_row *row = &codelet->rows[device];
    const char *name = report->devices[device].name;
    const double moving_us = fmax(row->fetch_us, row->transfer_us);
    const double gain_us = core_us(report, codelet) - row->learned_us;
    const bool declined = row->left_out && strstr(row->left_out, "transfers");
    if (declined || (row->tasks && gain_us > 0 && moving_us > gain_us))
        advise(advice, "transfers", json_sprintf("Transfers cost more than %s gains", name),
               row->tasks ? json_sprintf("A task of %s computes for %s there and %s on a core, but "
                                         "moving its data takes %s. %s, or leave the device out.",
                                         codelet->name, duration_us(row->learned_us).letters,
                                         duration_us(core_us(report, codelet)).letters,
                                         duration_us(moving_us).letters, remedy)
                          : json_sprintf("It was given no task of %s for that reason. %s.",
                                         codelet->name, remedy));
    else if (row->tasks >= ENOUGH_TASKS && row->transfer_us > row->mean_us)
        advise(advice, "transfers", json_sprintf("Transfers hold %s back", name),
               json_sprintf("A task of %s waits %s for its data, and computes for %s. %s.",
                            codelet->name, duration_us(row->transfer_us).letters,
                            duration_us(row->mean_us).letters, remedy));
}

static void check_ready_tasks(json_t *advice, const struct incr_report *report)
{
    double workers = 0, busy_us = 0;
    for (size_t d = 0; d < report->device_count; d++) {
        const struct incr_report_device *device = &report->devices[d];
        bool eligible = false;
        for (size_t c = 0; c < report->codelet_count; c++)
            eligible |= incr_row_is_eligible(&report->codelets[c].rows[d]);
        workers += eligible ? device->workers : 0;
        busy_us += device->compute_us + device->transfer_us;
    }
    if (!workers || !report->elapsed_us)
        return;
    const double idle = 1 - busy_us / (workers * report->elapsed_us);
    const double empty = 1 - report->backlog_us / report->elapsed_us;
    if (idle > NOTABLE_IDLENESS && empty > NOTABLE_IDLENESS)
        advise(advice, "few_ready_tasks", json_string("Too few tasks were ready"),
               json_sprintf("Workers were idle %.0f%% of the time, and for %.0f%% of the run no "
                            "task was waiting for one. Submit tasks further ahead, wait for them "
                            "less often, or cut the work into more independent tiles.",
                            100 * idle, 100 * empty));
}

static bool is_notable(const struct incr_report *report, const struct incr_report_codelet *codelet)
{
    double tasks = 0, compute_us = 0;
    for (size_t d = 0; d < report->device_count; d++) {
        tasks += codelet->rows[d].tasks;
        compute_us += report->devices[d].compute_us;
    }
    return incr_codelet_compute_us(report, codelet) >= NOTABLE_SHARE * compute_us ||
           (tasks >= NOTABLE_SHARE * report->tasks &&
            tasks * SHORT_CORE_TASK_US >= NOTABLE_SHARE * compute_us);
}

json_t *incr_advice(const struct incr_report *report)
{
    json_t *advice = json_array();
    check_ready_tasks(advice, report);
    size_t *order = incr_codelets_by_time(report);
    bool fetched = false;
    for (size_t c = 0; c < report->codelet_count; c++) {
        const struct incr_report_codelet *codelet = &report->codelets[order[c]];
        if (!is_notable(report, codelet))
            continue;
        for (size_t d = 0; d < report->device_count && json_array_size(advice) < MAX_ADVICE; d++) {
            check_tiles(advice, &report->devices[d], codelet->name, &codelet->rows[d]);
            if (incr_is_accelerator(&report->devices[d]))
                check_transfers(advice, report, codelet, d);
            fetched |= codelet->rows[d].fetch_us > 0;
        }
    }
    free(order);
    if (report->cleaner && fetched)
        advise(advice, "cleaner", json_string("StarPU's background cleaner was on"),
               json_string("It copies tiles home from a device that may be about to write them "
                           "again. Set STARPU_MINIMUM_CLEAN_BUFFERS=0, as incr run does."));
    return advice;
}
