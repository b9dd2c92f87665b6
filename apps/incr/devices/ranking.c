#include "apps/incr/devices/ranking.h"

#include "apps/common/error.h"
#include "apps/incr/devices/selection.h"
#include "apps/incr/print.h"
#include "apps/incr/reports/cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *codelet_json(const struct incr_workload *workload, size_t codelet,
                            struct incr_load load)
{
    json_t *devices = json_array();
    for (size_t d = 0; d < workload->device_count; d++) {
        const struct incr_report_device *device = workload->devices[d];
        const struct incr_cost cost = incr_cost_of(workload, codelet, d, load.task_size, NULL);
        incr_json_insert(
            devices, "seconds", INCR_RISING,
            json_pack("{ss ss si sI so so so}", "device", device->name, "model", device->model,
                      "workers", device->workers, "tasks", (json_int_t)cost.tasks, "task_us",
                      incr_json_figure(cost.compute_us * load.task_size), "with_transfers_us",
                      incr_json_figure(cost.total_us * load.task_size), "seconds",
                      incr_json_figure(cost.total_us * load.work / device->workers / 1e6)));
    }
    return json_pack("{ss so}", "name", workload->codelets[codelet]->name, "devices", devices);
}

static json_t *environment_json(const struct incr_workload *workload, unsigned mask, bool made_here)
{
    struct incr_environment environment = {0};
    incr_select_set(workload, mask, &environment);
    /* OpenCL devices have their numbers only with these as they were. */
    static const char *const kept[] = {"STARPU_OPENCL_ON_CPUS", "STARPU_OPENCL_ONLY_ON_CPUS"};
    const bool opencl = strcmp(incr_environment_get(&environment, "STARPU_NOPENCL"), "0") != 0;
    for (size_t i = 0; made_here && opencl && i < sizeof kept / sizeof *kept; i++)
        if (getenv(kept[i]))
            incr_environment_set(&environment, kept[i], getenv(kept[i]));
    return environment.changes;
}

/* Hosts are compared on the same work: that of the first host's largest run. */
static struct incr_load *loads_like(const struct incr_workload *workload,
                                    const struct incr_workload *first)
{
    for (size_t c = 0; c < first->codelet_count; c++)
        if (!incr_workload_named(workload, first->codelets[c]->name))
            incr_fail("%s has no codelet '%s', as %s has: rank hosts by runs of one program",
                      workload->largest->path, incr_printable(first->codelets[c]->name).letters,
                      first->largest->path);
    return incr_loads_in(workload, first->largest);
}

static json_t *host_json(const struct incr_workload *workload, const struct incr_load *loads,
                         bool made_here)
{
    double seconds;
    const unsigned mask = incr_best_set(workload, loads, &seconds);
    json_t *best = json_array(), *codelets = json_array();
    for (size_t d = 0; d < workload->device_count; d++)
        if (mask >> d & 1)
            incr_json_append(best, json_string(workload->devices[d]->name));
    for (size_t c = 0; c < workload->codelet_count; c++)
        if (loads[c].work)
            incr_json_append(codelets, codelet_json(workload, c, loads[c]));
    return json_pack("{ss so so so so}", "host", workload->largest->host, "seconds",
                     incr_json_figure(seconds), "best_set", best, "environment",
                     environment_json(workload, mask, made_here), "codelets", codelets);
}

/* Moves the reports of the first one's host to the front, in order, and returns their number. */
static size_t gather_host(struct incr_report *reports, size_t count)
{
    size_t gathered = 1;
    for (size_t r = 1; r < count; r++) {
        const struct incr_report report = reports[r];
        if (strcmp(report.host, reports[0].host) == 0) {
            memmove(&reports[gathered + 1], &reports[gathered], (r - gathered) * sizeof report);
            reports[gathered++] = report;
        }
    }
    return gathered;
}

json_t *incr_rank_hosts(struct incr_report *reports, size_t count, bool made_here)
{
    json_t *hosts = json_array();
    struct incr_workload first = incr_workload_of(reports, gather_host(reports, count));
    for (size_t done = 0; done < count;) {
        struct incr_workload workload =
            incr_workload_of(reports + done, gather_host(reports + done, count - done));
        struct incr_load *loads = loads_like(&workload, &first);
        incr_json_insert(hosts, "seconds", INCR_RISING, host_json(&workload, loads, made_here));
        done += workload.report_count;
        free(loads);
        incr_workload_free(&workload);
    }
    incr_workload_free(&first);
    return hosts;
}

static void print_codelet(const json_t *codelet)
{
    const json_t *devices = json_object_get(codelet, "devices");
    printf("%s\n     %-8s %10s %10s %15s  %s\n", incr_text_in(codelet, "name").letters, "device",
           "all tasks", "one task", "with transfers", "model");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        const double tasks = incr_figure_in(device, "tasks");
        const char *remark = tasks == 1 ? " (from one task, which may be a warm-up)" : "";
        printf("  %zu. %-8s %10s %10s %15s  %s%s\n", i + 1, incr_text_in(device, "device").letters,
               incr_duration(incr_figure_in(device, "seconds")).letters,
               incr_duration(incr_figure_in(device, "task_us") / 1e6).letters,
               incr_duration(incr_figure_in(device, "with_transfers_us") / 1e6).letters,
               incr_text_in(device, "model").letters, tasks ? remark : " (ran none)");
    }
}

static void print_host(const json_t *host)
{
    const json_t *codelets = json_object_get(host, "codelets");
    for (size_t c = 0; c < json_array_size(codelets); c++)
        print_codelet(json_array_get(codelets, c));
    printf("\nBest set: %s, in about %s\n", incr_text_in(host, "best_set").letters,
           incr_duration(incr_figure_in(host, "seconds")).letters);
    incr_print_exports(json_object_get(host, "environment"));
}

void incr_ranking_print(const json_t *hosts)
{
    const size_t count = json_array_size(hosts);
    for (size_t h = 0; h < count; h++) {
        if (count > 1)
            printf("On %s:\n", incr_text_in(json_array_get(hosts, h), "host").letters);
        print_host(json_array_get(hosts, h));
        if (count > 1)
            printf("\n%s", h + 1 == count ? "Hosts, the fastest first, for the same work:\n" : "");
    }
    for (size_t h = 0; count > 1 && h < count; h++) {
        const json_t *host = json_array_get(hosts, h);
        printf("  %zu. %-*s %10s  %s\n", h + 1, incr_column_width(hosts, "host"),
               incr_text_in(host, "host").letters,
               incr_duration(incr_figure_in(host, "seconds")).letters,
               incr_text_in(host, "best_set").letters);
    }
}
