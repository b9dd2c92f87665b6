/* incr predict: the time of a kernel, or of a whole run, that was not measured. */
#include "apps/common/command_line.h"
#include "apps/common/error.h"
#include "apps/common/number.h"
#include "apps/incr/commands.h"
#include "apps/incr/predict/bsp.h"
#include "apps/incr/predict/timings.h"
#include "apps/incr/predict/whole_run.h"
#include "apps/incr/print.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct settings {
    char **paths;
    size_t path_count;
    struct incr_reals sizes, scales, run_sizes, run_seconds;
    const char *devices;
    bool json, bsp;
};

static struct incr_reals parse_numbers(const char *option, const char *text)
{
    const struct incr_reals numbers = incr_parse_reals(option, text);
    for (size_t i = 0; i < numbers.count; i++)
        if (numbers.values[i] <= 0)
            incr_fail_usage("%s must be above 0, not '%g'", option, numbers.values[i]);
    return numbers;
}

static bool is_whole_run(const struct settings *settings)
{
    return settings->scales.count || settings->run_sizes.count || settings->run_seconds.count ||
           settings->devices;
}

static void check_usage(const struct settings *settings)
{
    const size_t run_sizes = settings->run_sizes.count;
    if (!settings->path_count)
        incr_fail_usage("no file to predict from: use 'incr predict FILE... --size N'");
    if (settings->bsp && is_whole_run(settings))
        incr_fail_usage("--bsp predicts one kernel, not a whole run: give it --size alone");
    if (!settings->sizes.count && (run_sizes || !is_whole_run(settings)))
        incr_fail_usage("say what to predict: --size N, or --scale FACTOR for a whole run");
    if (settings->sizes.count && settings->scales.count)
        incr_fail_usage("give --size or --scale, not both");
    if (settings->sizes.count && is_whole_run(settings) && !run_sizes)
        incr_fail_usage("a whole run needs --scale, or --size with --run-sizes");
    if (settings->run_seconds.count && settings->run_seconds.count != settings->path_count)
        incr_fail_usage("--run-seconds has %zu times for %zu reports", settings->run_seconds.count,
                        settings->path_count);
    if (run_sizes && run_sizes != settings->path_count)
        incr_fail_usage("--run-sizes has %zu sizes for %zu reports", run_sizes,
                        settings->path_count);
}

static const struct argp argp = {
    .args_doc = "FILE...",
    .doc =
        "Predict the time of a kernel or of a whole run at another size.\v"
        "A FILE is a report of the policy, or a CSV table with the columns device, kernel, size "
        "and seconds. In a report, a task's size is its flops, its size_base or else its bytes.\n\n"
        "Examples:\n"
        "  incr predict times.csv --size 16384\n"
        "  incr predict small.json large.json --scale 10 --devices cpu,opencl0\n"
        "  incr predict --bsp matmul.json --size 8192",
};

static struct settings parse_settings(int argc, char **argv)
{
    struct settings settings = {0};
    const char *sizes = NULL, *scales = NULL, *run_sizes = NULL, *run_seconds = NULL;
    const struct incr_option options[] = {
        {"size", "N[,N...]", "The size to predict", .text = &sizes},
        {"bsp", NULL, "Each FILE describes a kernel and GPUs for the BSP model",
         .flag = &settings.bsp},
        {"json", NULL, "Print a JSON list", .flag = &settings.json},
        {.help = "A whole run, from reports:"},
        {"scale", "FACTOR", "With this many times the largest report's work", .text = &scales},
        {"run-sizes", "N,N...",
         "The problem size of each report; --size is then that of the run to predict",
         .text = &run_sizes},
        {"run-seconds", "S,S...",
         "Each run's time by the program's own clock, which is then the one predicted",
         .text = &run_seconds},
        {"devices", "LIST", "On these devices only, as in cpu:8,opencl0",
         .text = &settings.devices},
        {0},
    };
    const int first = incr_parse_command_line(argc, argv, options, NULL, &argp);
    settings.paths = argv + first;
    settings.path_count = (size_t)(argc - first);
    settings.sizes = parse_numbers("--size", sizes);
    settings.scales = parse_numbers("--scale", scales);
    settings.run_sizes = parse_numbers("--run-sizes", run_sizes);
    settings.run_seconds = parse_numbers("--run-seconds", run_seconds);
    check_usage(&settings);
    return settings;
}

/* Each size is fitted by itself, so noisy measurements can put two answers out of order. Those to
 * one question are every `stride`th from `first` on. */
static void explain_reversals(json_t *predictions, size_t first, size_t stride)
{
    const size_t end = json_array_size(predictions);
    for (size_t i = first; i < end; i += stride) {
        json_t *larger = json_array_get(predictions, i);
        const double size = incr_figure_in(larger, "size");
        const double seconds = incr_figure_in(larger, "seconds");
        const struct incr_text note = incr_text_in(larger, "note");
        for (size_t j = first; j < end && !strstr(note.letters, "shorter than"); j += stride) {
            const json_t *other = json_array_get(predictions, j);
            if (incr_figure_in(other, "size") < size &&
                incr_figure_in(other, "seconds") > (1 + 1e-6) * seconds) {
                json_object_set_new(larger, "note",
                                    json_sprintf("%s%sshorter than at size %g: the measurements "
                                                 "nearest to each size disagree",
                                                 note.letters, *note.letters ? "; " : "",
                                                 incr_figure_in(other, "size")));
                break;
            }
        }
    }
}

static void predict_kernels(const struct settings *settings, json_t *predictions)
{
    struct incr_timings timings = incr_timings_read(settings->paths, settings->path_count);
    for (size_t i = 0; i < timings.count * settings->sizes.count; i++) {
        struct incr_series *series = &timings.series[i / settings->sizes.count];
        const double size = settings->sizes.values[i % settings->sizes.count];
        const struct incr_prediction time = incr_series_predict(series, size);
        incr_json_append(predictions,
                         json_pack("{ss ss sf ss? so s[oo] sf sI ss?}", "device", series->device,
                                   "kernel", series->kernel, "size", size, "unit", series->unit,
                                   "seconds", incr_json_figure(time.seconds), "interval",
                                   incr_json_figure(time.low_seconds),
                                   incr_json_figure(time.high_seconds), "power", time.power,
                                   "points", (json_int_t)series->count, "note", time.doubt));
        if ((i + 1) % settings->sizes.count == 0)
            explain_reversals(predictions, i + 1 - settings->sizes.count, 1);
    }
    incr_timings_free(&timings);
}

static void predict_runs(const struct settings *settings, json_t *predictions)
{
    const struct incr_reals *sizes =
        settings->run_sizes.count ? &settings->sizes : &settings->scales;
    struct incr_run_question question = {settings->paths,
                                         settings->path_count,
                                         settings->devices,
                                         settings->run_sizes.values,
                                         settings->run_seconds.values,
                                         1};
    for (size_t i = 0; i == 0 || i < sizes->count; i++) {
        question.size = sizes->count ? sizes->values[i] : 1;
        incr_predict_runs(&question, predictions);
    }
    const size_t sets = sizes->count ? json_array_size(predictions) / sizes->count : 0;
    for (size_t set = 0; set < sets; set++)
        explain_reversals(predictions, set, sets);
}

static void print_time(const json_t *prediction)
{
    const json_t *interval = json_object_get(prediction, "interval");
    const json_t *low = json_array_get(interval, 0), *high = json_array_get(interval, 1);
    printf("%9s  %9s to %-9s", incr_duration(incr_figure_in(prediction, "seconds")).letters,
           incr_duration(json_is_number(low) ? json_number_value(low) : NAN).letters,
           incr_duration(json_is_number(high) ? json_number_value(high) : NAN).letters);
}

static void end_with_note(const json_t *prediction)
{
    const struct incr_text note = incr_text_in(prediction, "note");
    printf("%s%s\n", *note.letters ? "  " : "", note.letters);
}

static void print_kernels(const json_t *predictions)
{
    const int devices = incr_column_width(predictions, "device");
    const int kernels = incr_column_width(predictions, "kernel");
    const int units = incr_column_width(predictions, "unit");
    printf("%-*s  %-*s  %12s %-*s  %9s  %15s\n", devices, "device", kernels, "kernel", "size",
           units, "", "time", "interval");
    for (size_t i = 0; i < json_array_size(predictions); i++) {
        const json_t *prediction = json_array_get(predictions, i);
        printf("%-*s  %-*s  %12.10g %-*s  ", devices, incr_text_in(prediction, "device").letters,
               kernels, incr_text_in(prediction, "kernel").letters,
               incr_figure_in(prediction, "size"), units, incr_text_in(prediction, "unit").letters);
        print_time(prediction);
        end_with_note(prediction);
    }
}

static void print_split(const json_t *split)
{
    for (size_t i = 0; i < json_array_size(split); i++) {
        const json_t *part = json_array_get(split, i), *next = json_array_get(split, i + 1);
        const json_t *kernel = json_object_get(part, "kernel");
        if (!i || !json_equal(kernel, json_object_get(json_array_get(split, i - 1), "kernel")))
            printf("    %s:", incr_text_in(part, "kernel").letters);
        printf(" %.0f%% on %s%s", 100 * incr_figure_in(part, "share"),
               incr_text_in(part, "device").letters,
               json_equal(kernel, json_object_get(next, "kernel")) ? "," : "\n");
    }
}

static void print_growth(const json_t *run)
{
    const struct incr_text way = incr_text_in(run, "growth");
    if (!*way.letters)
        puts("The reports have one size, so tasks are taken to keep theirs.");
    else
        printf("As in the reports, a larger run has %s tasks.\n",
               strcmp(way.letters, "more_tasks") == 0     ? "more"
               : strcmp(way.letters, "larger_tasks") == 0 ? "larger"
                                                          : "both more and larger");
}

static void print_runs(const json_t *predictions)
{
    const int width = incr_column_width(predictions, "devices");
    printf("%-*s  %10s  %9s  %15s         %8s  %10s\n", width, "devices", "size", "time",
           "interval", "speed-up", "efficiency");
    for (size_t i = 0; i < json_array_size(predictions); i++) {
        const json_t *run = json_array_get(predictions, i);
        const double speedup = incr_figure_in(run, "speedup");
        const double efficiency = incr_figure_in(run, "efficiency");
        printf("%-*s  %10.10g  ", width, incr_text_in(run, "devices").letters,
               incr_figure_in(run, "size"));
        print_time(run);
        isnan(speedup) ? printf("  %8s", "-") : printf("  %8.2f", speedup);
        isnan(efficiency) ? printf("  %10s", "-") : printf("  %9.0f%%", 100 * efficiency);
        end_with_note(run);
        if (json_array_size(json_object_get(run, "devices")) > 1)
            print_split(json_object_get(run, "split"));
    }
    const struct incr_text baseline = incr_text_in(json_array_get(predictions, 0), "speedup_over");
    if (*baseline.letters)
        printf("Speed-up is over %s alone.\n", baseline.letters);
    print_growth(json_array_get(predictions, json_array_size(predictions) - 1));
}

int incr_command_predict(int argc, char **argv)
{
    const struct settings settings = parse_settings(argc, argv);
    json_t *predictions = json_array();
    if (settings.bsp) {
        for (size_t i = 0; i < settings.path_count; i++)
            incr_bsp_predict(settings.paths[i], settings.sizes.values, settings.sizes.count,
                             predictions);
    } else if (is_whole_run(&settings)) {
        predict_runs(&settings, predictions);
    } else {
        predict_kernels(&settings, predictions);
    }

    if (settings.json)
        incr_print_json(predictions);
    else if (is_whole_run(&settings))
        print_runs(predictions);
    else
        print_kernels(predictions);
    json_decref(predictions);
    free(settings.sizes.values);
    free(settings.scales.values);
    free(settings.run_sizes.values);
    free(settings.run_seconds.values);
    return EXIT_SUCCESS;
}
