/* incr trace: records a run with FxT, and leaves a folder for ViTE, StarVZ and a browser. */
#include "config.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/incr/commands.h"
#include "apps/incr/compare/figure.h"
#include "apps/incr/launch.h"
#include "apps/incr/reports/merge.h"
#include "apps/incr/reports/page.h"
#include "apps/incr/scratch.h"
#include "apps/incr/trace/paje.h"
#include "scheduler/starpu/tracing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef INCR_HAVE_FXT
static const bool have_fxt = true;
#else
static const bool have_fxt = false;
#endif

static const char how_to_get_fxt[] =
    "install libfxt-dev and let scripts/setup build StarPU, or configure your own with --with-fxt";

enum {
    OPTION_OPEN = 0x1000
};

struct settings {
    const char *folder;
    bool open;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    if (key == 'o')
        settings->folder = text;
    else if (key == OPTION_OPEN)
        settings->open = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"output", 'o', "DIR", 0, "The folder to fill (default: trace)", 0},
    {"open", OPTION_OPEN, NULL, 0, "Then show the trace in ViTE", 0},
    {0},
};

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "-- PROGRAM [ARG...]",
    .doc = "Record a run of an unmodified StarPU program, with what the policy learned.\v"
           "DIR gets paje.trace for ViTE, decisions.csv with why each task went where it did, "
           "StarPU's other trace files, report.json and report.html. "
           "The ranks of an MPI run are merged.\n\n"
           "Examples:\n"
           "  incr trace -o run1 --open -- incr-mandelbrot\n"
           "  incr trace -o run2 -- mpirun -n 2 ./solver",
};

static void require_tracing(void)
{
    if (!have_fxt)
        incr_fail("this StarPU (%s) was built without FxT, so it cannot trace: %s. 'incr run "
                  "--report' and 'incr report' work without it",
                  INCR_STARPU_VERSION, how_to_get_fxt);
    const char *ranks = getenv("OMPI_COMM_WORLD_SIZE");
    if (ranks && strcmp(ranks, "1") != 0)
        incr_fail_usage("to merge the ranks, put mpirun inside: incr trace -- mpirun ...");
}

/* Makes the folder and its parents, and returns its absolute path. */
static char *make_folder(const char *path)
{
    char *partial = incr_format("%s/", path);
    for (char *slash = partial; *path && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            incr_fail("cannot make the folder %s: %s", partial, strerror(errno));
    }
    char *absolute = realpath(*path ? partial : path, NULL);
    if (!absolute)
        incr_fail("cannot use the folder '%s': %s", path, strerror(errno));
    free(partial);
    return absolute;
}

static struct incr_outcome record(char **program, const char *scratch)
{
    struct incr_environment environment = {0};
    incr_environment_select_policy(&environment, INCR_OUR_POLICY);
    incr_scratch_ask_for_report(&environment, "report");
    incr_environment_set(&environment, INCR_TRACING_VARIABLE, "1");
    incr_environment_set(&environment, "STARPU_FXT_TRACE", "1");
    incr_environment_set(&environment, "STARPU_FXT_PREFIX", scratch);
    incr_environment_set(&environment, "STARPU_FXT_SUFFIX", NULL);
    incr_environment_set(&environment, "STARPU_GENERATE_TRACE", NULL);
    const struct incr_outcome outcome =
        incr_launch(&(struct incr_launch){.program = program, .environment = &environment});
    incr_environment_free(&environment);
    incr_outcome_warn(&outcome, program[0]);
    return outcome;
}

/* The tool must be that of the StarPU that recorded, so its own folder comes before PATH. It
 * runs where it is to write, because it cuts a longer path at 255 bytes. */
static void convert(const char *scratch, const struct incr_paths *recordings)
{
    char own_tool[] = INCR_STARPU_BINDIR "/starpu_fxt_tool";
    char *const start[] = {access(own_tool, X_OK) == 0 ? own_tool : basename(own_tool), "-c", "-d",
                           ".", "-i"};
    const size_t words = sizeof start / sizeof *start;
    char **command = incr_allocate(words + recordings->count + 1, sizeof(char *));
    memcpy((void *)command, (const void *)start, sizeof start);
    memcpy((void *)(command + words), (void *)recordings->items,
           recordings->count * sizeof(char *));

    char *log = incr_format("%s/.log", scratch);
    const struct incr_outcome outcome =
        incr_launch(&(struct incr_launch){.program = command,
                                          .environment = &(struct incr_environment){0},
                                          .folder = scratch,
                                          .background = true,
                                          .stdout_path = "/dev/null",
                                          .stderr_path = log});
    incr_scratch_heed_signal(outcome.interruption);
    if (outcome.start_error)
        incr_fail("cannot run starpu_fxt_tool: %s; Debian has it in starpu-tools",
                  strerror(outcome.start_error));
    if (outcome.exit_status) {
        const char *line = incr_last_line_with(log, "");
        incr_fail("starpu_fxt_tool failed with status %d: %s", outcome.exit_status,
                  line ? line : "");
    }
    free(log);
    free((void *)command);
}

/* Completes paje.trace, and writes decisions.csv. */
static struct incr_paje_counts explain(const char *scratch, const struct incr_paths *report_paths)
{
    const size_t count = report_paths->count;
    struct incr_report *reports = incr_reports_read(report_paths->items, count);
    struct incr_decisions *ranks = incr_allocate(count, sizeof *ranks);
    for (size_t r = 0; r < count; r++)
        ranks[r] = incr_decisions_take(&reports[r]);
    char *trace = incr_format("%s/paje.trace", scratch);
    char *table = incr_format("%s/decisions.csv", scratch);
    const struct incr_paje_counts counts = incr_paje_annotate(trace, ranks, count);
    incr_decisions_write_csv(ranks, count, table);
    for (size_t r = 0; r < count; r++)
        free(ranks[r].items);
    free(ranks);
    incr_reports_free(reports, count);
    free(table);
    free(trace);
    return counts;
}

static void annotate(const char *scratch, const struct incr_paths *report_paths)
{
    const struct incr_paje_counts counts = explain(scratch, report_paths);
    struct incr_report run = incr_report_read_ranks(report_paths->items, report_paths->count);
    if (counts.tasks < run.tasks)
        incr_warn("warning: the trace shows only %zu of the %.0f tasks: the program switched "
                  "tracing off (starpu_fxt_stop_profiling), or STARPU_FXT_EVENTS leaves tasks out",
                  counts.tasks, run.tasks);
    if (counts.reports < report_paths->count)
        incr_warn("warning: the trace has learned speeds for %zu of the %zu processes: each must "
                  "record the EVENT class of STARPU_FXT_EVENTS, and ranks must use StarPU-MPI",
                  counts.reports, report_paths->count);
    char *page = incr_format("%s/report.html", scratch);
    incr_page_write(&run, page);
    free(page);
    incr_report_free(&run);
}

/* Returns false if the program left nothing to work with. */
static bool make_files(const char *scratch, const struct incr_outcome *outcome)
{
    struct incr_paths reports = incr_list_files(scratch, "report*.json");
    struct incr_paths recordings = incr_list_files(scratch, "prof_file_*");
    const bool reported = reports.count;
    if (reported && !recordings.count)
        incr_fail("the program recorded nothing: if its StarPU has no FxT, %s", how_to_get_fxt);
    if (reported) {
        incr_scratch_keep_on_failure(); /* the run may have taken hours */
        incr_progress_now(-1, "converting the trace");
        convert(scratch, &recordings);
        annotate(scratch, &reports);
        incr_progress_clear();
    } else if (!outcome->start_error) {
        incr_warn(
            "there is no trace: the program did not reach starpu_shutdown() under the policy");
    }
    incr_paths_free(&reports);
    incr_paths_free(&recordings);
    return reported;
}

/* An earlier trace may have had other ranks, whose files would pass for this run's. */
static void remove_earlier_ranks(const char *folder)
{
    static const char *const patterns[] = {"prof_file_*_[0-9]*", "report.json", "report.[0-9].json",
                                           "report.[0-9]*[0-9].json"};
    struct incr_paths traces = incr_list_files(folder, "paje.trace");
    for (size_t p = 0; traces.count && p < sizeof patterns / sizeof *patterns; p++) {
        struct incr_paths stale = incr_list_files(folder, patterns[p]);
        for (size_t i = 0; i < stale.count; i++)
            unlink(stale.items[i]);
        incr_paths_free(&stale);
    }
    incr_paths_free(&traces);
}

static void publish(const char *scratch, const char *folder)
{
    remove_earlier_ranks(folder);
    struct incr_paths files = incr_list_files(scratch, "*");
    for (size_t i = 0; i < files.count; i++) {
        char *target = incr_format("%s/%s", folder, basename(files.items[i]));
        if (rename(files.items[i], target) != 0)
            incr_fail("cannot write %s: %s", target, strerror(errno));
        free(target);
    }
    incr_paths_free(&files);
}

static _Noreturn void become_vite(const char *folder)
{
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        incr_fail("there is no display for ViTE: copy %s/paje.trace to a desktop, or use ssh -X",
                  folder);
    execlp("vite", "vite", incr_format("%s/paje.trace", folder), (char *)NULL);
    incr_fail("cannot run vite: %s; install your distribution's package of that name (npm's is "
              "another program)",
              strerror(errno));
}

int incr_command_trace(int argc, char **argv)
{
    struct settings settings = {.folder = "trace"};
    char **program = incr_parse_command_and_program(&argp, argc, argv, &settings);
    require_tracing();
    const bool existed = access(settings.folder, F_OK) == 0;
    char *folder = make_folder(settings.folder);
    /* Inside the folder, which MPI ranks on other hosts are more likely to share than /tmp. */
    const char *scratch = incr_scratch_open(incr_format("%s/.incr-XXXXXX", folder));

    const struct incr_outcome outcome = record(program, scratch);
    const bool made = !outcome.fatal_signal && make_files(scratch, &outcome);
    incr_scratch_heed_signal(0);
    if (made) {
        publish(scratch, folder);
        incr_warn("wrote %s/paje.trace, for ViTE, with decisions.csv and report.html beside it",
                  settings.folder);
    }
    incr_scratch_close();
    if (!made && !existed)
        rmdir(folder);
    if (made && settings.open && !outcome.exit_status)
        become_vite(folder);
    free(folder);
    const int status = incr_outcome_pass_on(&outcome);
    return status || made ? status : EXIT_FAILURE;
}
