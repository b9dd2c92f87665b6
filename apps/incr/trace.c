/* incr trace: records a run with FxT, and leaves a folder for ViTE, StarVZ and a browser. */
#include "config.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/incr/commands.h"
#include "apps/incr/compare/figure.h"
#include "apps/incr/launch.h"
#include "apps/incr/places.h"
#include "apps/incr/reports/merge.h"
#include "apps/incr/reports/page.h"
#include "apps/incr/scratch.h"
#include "apps/incr/trace/paje.h"
#include "scheduler/starpu/tracing.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef INCR_HAVE_FXT
static const bool have_fxt = true;
#else
static const bool have_fxt = false;
#endif

static const char how_to_get_fxt[] =
    "install libfxt-dev and let scripts/setup build StarPU, or configure your own with --with-fxt";

static const struct argp argp = {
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

/* The tool must be that of the StarPU that recorded, so its own folder comes before PATH. */
static void convert(void)
{
    char own_tool[] = INCR_STARPU_BINDIR "/starpu_fxt_tool";
    char *const command[] = {"sh", "-c", "exec \"$0\" -c -d . -i prof_file_*",
                             access(own_tool, X_OK) == 0 ? own_tool : basename(own_tool), NULL};
    const struct incr_outcome outcome =
        incr_launch(&(struct incr_launch){.program = command,
                                          .environment = &(struct incr_environment){0},
                                          .background = true,
                                          .stdout_path = "/dev/null",
                                          .stderr_path = ".log"});
    incr_scratch_heed_signal(outcome.interruption);
    const char *line = outcome.exit_status ? incr_last_line_with(".log", "") : NULL;
    if (outcome.exit_status)
        incr_fail("starpu_fxt_tool, which Debian has in starpu-tools, failed with status %d: %s",
                  outcome.exit_status, line ? line : "");
}

/* Completes paje.trace, and writes decisions.csv and the page. */
static void annotate(char *const *report_paths, size_t count)
{
    struct incr_report *reports = incr_ranks_read(report_paths, count);
    struct incr_decisions *ranks = incr_allocate(count, sizeof *ranks);
    for (size_t r = 0; r < count; r++)
        ranks[r] = incr_decisions_take(&reports[r]);
    const struct incr_paje_counts counts = incr_paje_annotate("paje.trace", ranks, count);
    incr_decisions_write_csv(ranks, count, "decisions.csv");
    for (size_t r = 0; r < count; r++)
        free(ranks[r].items);
    free(ranks);

    struct incr_report run = incr_ranks_merge(reports, count);
    if (counts.tasks < run.tasks)
        incr_warn("warning: the trace shows only %zu of the %.0f tasks: the program switched "
                  "tracing off (starpu_fxt_stop_profiling), or STARPU_FXT_EVENTS leaves tasks out",
                  counts.tasks, run.tasks);
    if (counts.reports < count)
        incr_warn("warning: the trace has learned speeds for %zu of the %zu processes: each must "
                  "record the EVENT class of STARPU_FXT_EVENTS, and ranks must use StarPU-MPI",
                  counts.reports, count);
    incr_page_write(&run, "report.html");
    incr_report_free(&run);
}

/* To be released by globfree(). */
static glob_t files_like(const char *pattern)
{
    glob_t files = {0};
    glob(pattern, GLOB_BRACE, NULL, &files);
    return files;
}

/* Works in the scratch folder. Returns false if the program left nothing there to work with. */
static bool make_files(const struct incr_outcome *outcome)
{
    glob_t reports = files_like("report*.json"), recordings = files_like("prof_file_*");
    const bool reported = reports.gl_pathc;
    if (reported && !recordings.gl_pathc)
        incr_fail("the program recorded nothing: if its StarPU has no FxT, %s", how_to_get_fxt);
    if (reported) {
        incr_scratch_keep_on_failure(); /* the run may have taken hours */
        incr_progress_now(-1, "converting the trace");
        convert();
        annotate(reports.gl_pathv, reports.gl_pathc);
        incr_progress_clear();
    } else if (!outcome->start_error) {
        incr_warn(
            "there is no trace: the program did not reach starpu_shutdown() under the policy");
    }
    globfree(&reports);
    globfree(&recordings);
    return reported;
}

/* Moves the files up. An earlier trace may have had other ranks, whose files would pass for ours.
 */
static void publish(void)
{
    glob_t stale =
        files_like("../{prof_file_*_[0-9]*,report{,.[0-9],.[0-9]*[0-9]}.json{,.[0-9]*}}");
    glob_t files = files_like("*");
    for (size_t i = 0; i < stale.gl_pathc && access("../paje.trace", F_OK) == 0; i++)
        unlink(stale.gl_pathv[i]);
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (rename(files.gl_pathv[i], incr_place("../%s", files.gl_pathv[i]).path) != 0)
            incr_fail("cannot write %s: %s", files.gl_pathv[i], strerror(errno));
    globfree(&stale);
    globfree(&files);
}

static _Noreturn void become_vite(const char *folder)
{
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        incr_fail("there is no display for ViTE: copy %s/paje.trace to a desktop, or use ssh -X",
                  folder);
    if (chdir(folder) == 0)
        execlp("vite", "vite", incr_place("%s/paje.trace", folder).path, (char *)NULL);
    incr_fail("cannot run vite: %s; install your distribution's package of that name (npm's is "
              "another program)",
              strerror(errno));
}

int incr_command_trace(int argc, char **argv)
{
    const char *name = "trace";
    bool open = false;
    const struct incr_option options[] = {
        {"output", "DIR", "The folder to fill (default: trace)", .text = &name, .letter = 'o'},
        {"open", NULL, "Then show the trace in ViTE", .flag = &open},
        {0}};
    char **program = incr_parse_program(argc, argv, options, &argp);
    require_tracing();
    const bool existed = access(name, F_OK) == 0;
    const struct incr_place place = incr_make_folder(name);
    const char *folder = place.path;
    /* Inside the folder, which MPI ranks on other hosts are more likely to share than /tmp. */
    const char *scratch = incr_scratch_open(incr_format("%s/.incr-XXXXXX", folder));

    const struct incr_outcome outcome = record(program, scratch);
    /* StarPU's tool would cut the folder's path at 255 bytes. */
    if (chdir(scratch) != 0)
        incr_fail("cannot use %s: %s", scratch, strerror(errno));
    const bool made = !outcome.fatal_signal && make_files(&outcome);
    incr_scratch_heed_signal(0);
    if (made) {
        publish();
        incr_warn("wrote %s/paje.trace, for ViTE, with decisions.csv and report.html beside it",
                  name);
    }
    incr_scratch_close();
    if (!made && !existed)
        rmdir(folder);
    if (made && open && !outcome.exit_status)
        become_vite(folder);
    const int status = incr_outcome_pass_on(&outcome);
    return status || made ? status : EXIT_FAILURE;
}
