#include "apps/incr/predict/whole_run.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/number.h"
#include "apps/incr/predict/growth.h"
#include "apps/incr/print.h"
#include "apps/incr/reports/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALL_SUBSETS_UP_TO = 4, /* devices; with more, each alone and all together */
    MAX_WORKERS = 1 << 20
};

/* The run that is asked about. */
struct target {
    struct incr_workload workload;
    double size;
    double *run_sizes; /* of each report, in the measure of `size` */
    struct incr_growth growth;
};

static struct incr_device_set parse_set(const struct incr_workload *workload, const char *text)
{
    char *list = incr_format("%s", text), *rest = list;
    struct incr_device_set chosen = {0};
    unsigned mask = 0;
    for (char *workers; (workers = strsep(&rest, ","));) {
        const char *name = strsep(&workers, ":");
        size_t d = incr_device_index(workload, name);
        if (d == workload->device_count) {
            json_t *names = json_array();
            for (d = 0; d < workload->device_count; d++)
                incr_json_append(names, json_string(workload->devices[d]->name));
            incr_fail_usage("--devices: no report has the device '%s'; they have %s", name,
                            incr_joined(names).letters);
        }
        mask |= 1U << d;
        if (workers)
            chosen.workers[d] = (int)incr_parse_count("--devices", workers, 1, MAX_WORKERS);
    }
    free(list);
    struct incr_device_set set = incr_set_of(workload, mask);
    for (size_t d = 0; d < workload->device_count; d++)
        set.workers[d] = chosen.workers[d] ? chosen.workers[d] : set.workers[d];
    return set;
}

static bool used_set(const struct target *target, size_t report, const struct incr_device_set *set)
{
    const struct incr_device_set own =
        incr_set_in(&target->workload, &target->workload.reports[report]);
    return memcmp(&own, set, sizeof own) == 0;
}

/* The smaller run on this set that took longest, leaving out any that a run at least as large has
 * beaten. The prediction may not be shorter. Returns 0 if there is none. */
static double least_seconds(const struct target *target, const struct incr_device_set *set)
{
    const struct incr_report *reports = target->workload.reports;
    const size_t count = target->workload.report_count;
    double least_us = 0;
    for (size_t r = 0; r < count; r++) {
        bool stands = target->run_sizes[r] < target->size && used_set(target, r, set);
        for (size_t other = 0; stands && other < count; other++)
            stands = target->run_sizes[other] < target->run_sizes[r] ||
                     reports[other].elapsed_us >= reports[r].elapsed_us ||
                     !used_set(target, other, set);
        least_us = stands ? fmax(least_us, reports[r].elapsed_us) : least_us;
    }
    return least_us / 1e6;
}

static struct incr_run_forecast forecast(const struct target *target,
                                         const struct incr_device_set *set, double *shares)
{
    struct incr_run_forecast run =
        incr_forecast_run(&target->workload, set, target->growth.loads, shares);
    const double least = least_seconds(target, set);
    run.low_seconds *= target->growth.low;
    run.high_seconds *= target->growth.high * fmax(1, least / run.seconds);
    run.seconds = fmax(run.seconds, least);
    run.doubt = run.doubt ? run.doubt : target->growth.doubt;
    return run;
}

/* The forecast's doubt, and why it is shorter than a smaller run, if it is. May be null. */
static json_t *note_json(const struct target *target, const struct incr_device_set *set,
                         const struct incr_run_forecast *run)
{
    for (size_t r = 0; r < target->workload.report_count; r++) {
        const double seconds = target->workload.reports[r].elapsed_us / 1e6;
        if (target->run_sizes[r] < target->size && seconds > run->seconds)
            return json_sprintf("%s%sshorter than the smaller run of report %zu (%s), which %s",
                                run->doubt ? run->doubt : "", run->doubt ? "; " : "", r + 1,
                                incr_duration(seconds).letters,
                                used_set(target, r, set)
                                    ? "took longer than another report of its size or more"
                                    : "had other workers");
    }
    return run->doubt ? json_string(run->doubt) : json_null();
}

static double seconds_alone(const struct target *target, size_t device, int workers)
{
    struct incr_device_set set = {0};
    set.workers[device] = workers;
    return forecast(target, &set, NULL).seconds;
}

/* The cores, or failing that the first device that can do all the work. */
static double baseline_seconds(const struct target *target, const char **name)
{
    const struct incr_workload *workload = &target->workload;
    for (int accelerators = 0; accelerators <= 1; accelerators++) {
        for (size_t d = 0; d < workload->device_count; d++) {
            const double seconds =
                seconds_alone(target, d, incr_set_of(workload, 1U << d).workers[d]);
            if (incr_is_accelerator(workload->devices[d]) == accelerators && isfinite(seconds)) {
                *name = workload->devices[d]->name;
                return seconds;
            }
        }
    }
    return NAN;
}

static json_t *split_json(const struct incr_workload *workload, const double *shares)
{
    json_t *split = json_array();
    for (size_t i = 0; i < workload->codelet_count * workload->device_count; i++)
        if (shares[i] > 1e-6)
            incr_json_append(split, json_pack("{ss ss sf}", "kernel",
                                              workload->codelets[i / workload->device_count]->name,
                                              "device",
                                              workload->devices[i % workload->device_count]->name,
                                              "share", shares[i]));
    return split;
}

static json_t *predict_set(const struct target *target, const struct incr_device_set *set)
{
    const struct incr_workload *workload = &target->workload;
    double *shares =
        incr_allocate(workload->codelet_count * workload->device_count, sizeof *shares);
    const struct incr_run_forecast run = forecast(target, set, shares);
    json_t *names = json_array(), *workers = json_array();
    double summed_speed = 0;
    for (size_t d = 0; d < workload->device_count; d++) {
        if (!set->workers[d])
            continue;
        incr_json_append(names, json_string(workload->devices[d]->name));
        incr_json_append(workers, json_integer(set->workers[d]));
        const double alone = seconds_alone(target, d, set->workers[d]);
        summed_speed += isfinite(alone) ? 1 / alone : NAN;
    }
    const char *baseline = NULL;
    const double seconds = isfinite(run.seconds) ? run.seconds : NAN;
    const double speedup = baseline_seconds(target, &baseline) / seconds;
    json_t *prediction = json_pack(
        "{so so sf so s[oo] so ss? so so ss? so}", "devices", names, "workers", workers, "size",
        target->size, "seconds", incr_json_figure(seconds), "interval",
        incr_json_figure(run.low_seconds), incr_json_figure(run.high_seconds), "speedup",
        incr_json_figure(speedup), "speedup_over", baseline, "efficiency",
        incr_json_figure(1 / (seconds * summed_speed)), "split", split_json(workload, shares),
        "growth", target->growth.way, "note", note_json(target, set, &run));
    free(shares);
    return prediction;
}

static void predict_usual_sets(const struct target *target, json_t *predictions)
{
    const size_t count = target->workload.device_count;
    const unsigned all = (unsigned)((1ULL << count) - 1);
    const bool every_subset = count <= ALL_SUBSETS_UP_TO;
    for (unsigned i = 0; i < (every_subset ? all : count + 1); i++) {
        const unsigned alone_or_all = i < count ? 1U << i : all;
        const struct incr_device_set set =
            incr_set_of(&target->workload, every_subset ? i + 1 : alone_or_all);
        incr_json_append(predictions, predict_set(target, &set));
    }
}

/* Without `given` sizes, each report's is its work as a part of the largest one's. */
static double *sizes_of_runs(const struct incr_workload *workload, const double *given)
{
    double *sizes = incr_allocate(workload->report_count, sizeof *sizes);
    for (size_t r = 0; r < workload->report_count; r++)
        sizes[r] = given ? given[r] : workload->reports[r].work / workload->largest->work;
    return sizes;
}

void incr_predict_runs(const struct incr_run_question *question, json_t *predictions)
{
    struct incr_report *reports = incr_reports_read(question->paths, question->path_count);
    for (size_t r = 1; r < question->path_count; r++)
        if (strcmp(reports[r].host, reports[0].host) != 0 || reports[r].rank != reports[0].rank)
            incr_fail("%s and %s are of different hosts or ranks: predict one at a time",
                      reports[0].path, reports[r].path);
    for (size_t r = 0; question->run_seconds && r < question->path_count; r++)
        reports[r].elapsed_us = question->run_seconds[r] * 1e6;
    if (question->run_sizes)
        incr_size_tasks_by_run(reports, question->path_count, question->run_sizes);
    struct target target = {.workload = incr_workload_of(reports, question->path_count),
                            .size = question->size};
    target.run_sizes = sizes_of_runs(&target.workload, question->run_sizes);
    target.growth = incr_grow(&target.workload, question->run_sizes, question->size);

    if (question->devices) {
        const struct incr_device_set set = parse_set(&target.workload, question->devices);
        incr_json_append(predictions, predict_set(&target, &set));
    } else {
        predict_usual_sets(&target, predictions);
    }
    free(target.growth.loads);
    free(target.run_sizes);
    incr_workload_free(&target.workload);
    incr_reports_free(reports, question->path_count);
}
