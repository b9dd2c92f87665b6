/* incr run: one program under the policy. */
#include "apps/common/error.h"
#include "apps/incr/commands.h"
#include "apps/incr/launch.h"
#include "apps/incr/places.h"
#include "apps/incr/reports/terminal.h"
#include "apps/incr/scratch.h"
#include "scheduler/starpu/settings.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct argp argp = {
    .args_doc = "-- PROGRAM [ARG...]",
    .doc = "Run an unmodified StarPU program under the incremental policy.\v"
           "Signals and the exit status are passed on, and a warning says if the policy never "
           "ran. StarPU's background cleaner is turned off, unless STARPU_MINIMUM_CLEAN_BUFFERS "
           "is set.",
};

/* Returns the folder in which the policy will leave its reports, or NULL. The run goes ahead even
 * without a temporary folder. */
static const char *ask_for_reports(struct incr_environment *environment)
{
    const char *summary = incr_environment_get(environment, "STARPU_INCREMENTAL_SUMMARY");
    const char *folder = summary && strcmp(summary, "1") == 0
                             ? incr_scratch_try_open(incr_temporary_template())
                             : NULL;
    incr_environment_set(environment, INCR_REPORTS_VARIABLE, folder);
    return folder;
}

static void advise(const char *folder)
{
    glob_t paths = {0};
    if (chdir(folder) == 0)
        glob("*.json", 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct incr_report report = incr_report_read(paths.gl_pathv[i]);
        char heading[64];
        snprintf(heading, sizeof heading,
                 report.rank < 0 ? "incr: advice" : "incr: advice for rank %d", report.rank);
        incr_print_advice(&report, heading, stderr);
        incr_report_free(&report);
    }
    globfree(&paths);
}

int incr_command_run(int argc, char **argv)
{
    struct incr_environment environment = {0};
    bool summary = false, strict = false;
    const char *report = NULL;
    const struct incr_option options[] = {
        {"summary", NULL, "Print what the policy learned, and advice, on stderr", .flag = &summary},
        {"report", "FILE", "Write that and more as JSON", .text = &report},
        {"strict", NULL, "Fail at once if the policy does not load or a kernel does not compile",
         .flag = &strict},
        {0}};
    char **program = incr_parse_program(argc, argv, options, &argp);
    if (summary)
        incr_environment_set(&environment, "STARPU_INCREMENTAL_SUMMARY", "1");
    if (report)
        incr_environment_set(&environment, "STARPU_INCREMENTAL_REPORT", report);
    strict = incr_environment_enforce(&environment, strict);
    incr_environment_select_policy(&environment, INCR_OUR_POLICY);
    const char *reports = ask_for_reports(&environment);
    const struct incr_outcome outcome =
        incr_launch(&(struct incr_launch){.program = program, .environment = &environment});
    incr_environment_free(&environment);
    incr_outcome_warn(&outcome, program[0]);
    /* In a process of its own, so that an unreadable report cannot change the exit status. */
    const pid_t adviser = reports ? fork() : -1;
    if (adviser == 0) {
        incr_route_messages(NULL, false);
        advise(reports);
        _exit(EXIT_SUCCESS);
    }
    if (adviser > 0)
        waitpid(adviser, NULL, 0);
    incr_scratch_close();
    const int status = incr_outcome_pass_on(&outcome);
    const enum incr_policy_fate fate = outcome.policy.fate;
    return status ? status
                  : strict && (fate == INCR_POLICY_NOT_STARTED || fate == INCR_POLICY_DECLINED);
}
