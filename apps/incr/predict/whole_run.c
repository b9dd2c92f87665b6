#include "apps/incr/predict/whole_run.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/number.h"
#include "apps/incr/predict/series.h"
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
    double *work;      /* by codelet */
    double low, high;  /* factors: how far the work itself may be off */
    const char *doubt; /* of the work */
};

/* Work is counted, not timed, so two sizes that fit a power exactly leave no doubt. */
static bool follows_power(const struct incr_series *sorted, double power)
{
    const struct incr_measurement *first = sorted->measurements, *last = first + sorted->count - 1;
    const double expected = first->seconds * pow(last->size / first->size, power);
    return last->size > first->size && fabs(expected / last->seconds - 1) < 0.005;
}

/* Each codelet's work follows its own curve: a factorisation's updates outgrow its panels. */
static void extrapolate_work(struct target *target, const double *run_sizes)
{
    const struct incr_workload *workload = &target->workload;
    const size_t runs = workload->report_count;
    struct incr_measurement *points = incr_allocate(workload->codelet_count * runs, sizeof *points);
    size_t *counts = incr_allocate(workload->codelet_count, sizeof *counts);
    for (size_t r = 0; r < runs; r++) {
        double *work = incr_work_in(workload, &workload->reports[r]);
        for (size_t c = 0; c < workload->codelet_count; c++)
            if (work[c])
                points[c * runs + counts[c]++] =
                    (struct incr_measurement){run_sizes[r], work[c], 0};
        free(work);
    }
    double most_work = 0;
    for (size_t c = 0; c < workload->codelet_count; c++) {
        if (!counts[c])
            continue;
        struct incr_series series = {.count = counts[c], .measurements = &points[c * runs]};
        const struct incr_prediction work = incr_series_predict(&series, target->size);
        target->work[c] = work.seconds;
        if (work.seconds > most_work) {
            most_work = work.seconds;
            const bool exact = follows_power(&series, work.power);
            target->low = exact ? 1 : work.low_seconds / work.seconds;
            target->high = exact ? 1 : work.high_seconds / work.seconds;
            target->doubt = exact ? NULL : work.doubt;
        }
    }
    free(counts);
    free(points);
}

static struct incr_device_set parse_set(const struct incr_workload *workload, const char *text)
{
    char *list = incr_format("%s", text), *rest = list;
    struct incr_device_set chosen = {0};
    unsigned mask = 0;
    for (char *workers; (workers = strsep(&rest, ","));) {
        const char *name = strsep(&workers, ":");
        size_t d = 0;
        while (d < workload->device_count && strcmp(workload->devices[d]->name, name) != 0)
            d++;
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

static double seconds_alone(const struct target *target, size_t device, int workers)
{
    struct incr_device_set set = {0};
    set.workers[device] = workers;
    return incr_forecast_run(&target->workload, &set, target->work, NULL).seconds;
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
    const struct incr_run_forecast run = incr_forecast_run(workload, set, target->work, shares);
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
        "{so so sf so s[oo] so ss? so so ss?}", "devices", names, "workers", workers, "size",
        target->size, "seconds", incr_json_figure(seconds), "interval",
        incr_json_figure(run.low_seconds * target->low),
        incr_json_figure(run.high_seconds * target->high), "speedup", incr_json_figure(speedup),
        "speedup_over", baseline, "efficiency", incr_json_figure(1 / (seconds * summed_speed)),
        "split", split_json(workload, shares), "note", run.doubt ? run.doubt : target->doubt);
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

void incr_predict_runs(const struct incr_run_question *question, json_t *predictions)
{
    struct incr_report *reports = incr_reports_read(question->paths, question->path_count);
    for (size_t r = 1; r < question->path_count; r++)
        if (strcmp(reports[r].host, reports[0].host) != 0 || reports[r].rank != reports[0].rank)
            incr_fail("%s and %s are of different hosts or ranks: predict one at a time",
                      reports[0].path, reports[r].path);
    for (size_t r = 0; question->run_seconds && r < question->path_count; r++)
        reports[r].elapsed_us = question->run_seconds[r] * 1e6;
    struct target target = {.workload = incr_workload_of(reports, question->path_count),
                            .size = question->size,
                            .low = 1,
                            .high = 1};
    target.work = incr_work_in(&target.workload, target.workload.largest);
    for (size_t c = 0; !question->run_sizes && c < target.workload.codelet_count; c++)
        target.work[c] *= question->size;
    if (question->run_sizes)
        extrapolate_work(&target, question->run_sizes);

    if (question->devices) {
        const struct incr_device_set set = parse_set(&target.workload, question->devices);
        incr_json_append(predictions, predict_set(&target, &set));
    } else {
        predict_usual_sets(&target, predictions);
    }
    free(target.work);
    incr_workload_free(&target.workload);
    incr_reports_free(reports, question->path_count);
}
