/* incr compare: the command line. The work is in compare/. */
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/number.h"
#include "apps/incr/commands.h"
#include "apps/incr/compare/contest.h"
#include "apps/incr/compare/results.h"

#include <stdlib.h>

static double parse_zero_or_above(const char *option, const char *text, double lowest)
{
    const double value = incr_parse_real(option, text);
    if (value != 0 && value <= lowest)
        incr_fail_usage("%s must be above %g, or 0 for no limit, not '%s'", option, lowest, text);
    return value;
}

static const struct argp argp = {
    .args_doc = "-- PROGRAM [ARG...]",
    .doc = "Time a StarPU program under the incremental policy and under StarPU's own.\v"
           "Columns, all run by default:\n"
           "  cpus               no device, and as many CPU workers as with one\n"
           "  all-cores          no device, and a CPU worker on every core\n"
           "  device             no CPU worker\n"
           "  eager, lws         policies that use no model\n"
           "  dmdas-first        dmdas on its first run, with no model yet\n"
           "  dmdas              dmdas, calibrated\n"
           "  modular-heft-prio  calibrated\n"
           "  incremental        this policy, knowing nothing at each start\n"
           "\n"
           "Any other StarPU policy is a column too: calibrated, or uncalibrated with the ending "
           "-first. A column can set variables, as in dmdas:STARPU_MINIMUM_CLEAN_BUFFERS=5:TILE=64."
           " Your own performance models are neither read nor changed.",
};

int incr_command_compare(int argc, char **argv)
{
    struct incr_contest *contest = &(struct incr_contest){.repeats = 5, .calibration_runs = 3};
    const char *columns = INCR_DEFAULT_COLUMNS, *timeout = "600", *cutoff = "3";
    bool json = false, is_cold = false;
    const struct incr_option options[] = {
        {.help = "What to measure:"},
        {"columns", "LIST", "Columns to run, separated by commas (see below)", .text = &columns},
        {"figure", "PATTERN",
         "Compare a number that the program prints, not the time of its process. PATTERN is an "
         "extended regular expression; the number is in its first group, or else is the next one "
         "on the line. The last match counts",
         .text = &contest->figure},
        {"higher-is-better", NULL, "The figure is a rate, not a time",
         .flag = &contest->higher_is_better},
        {"json", NULL, "Print the results as JSON", .flag = &json},
        {.help = "How long to spend:"},
        {"repeats", "N", "Timed runs of each column (default: 5)", .count = &contest->repeats, 1,
         INCR_MAX_RUNS},
        {"calibration-runs", "N", "Untimed runs that calibrate the peers' models (default: 3)",
         .count = &contest->calibration_runs, 0, INCR_MAX_RUNS},
        {"timeout", "SECONDS", "Call a run hung after this long (default: 600; 0: never)",
         .text = &timeout},
        {"cutoff", "FACTOR",
         "Give up on a column this many times worse than the best (default: 3; 0: never)",
         .text = &cutoff},
        {"no-warm-up", NULL,
         "Skip the untimed first run, which measures the bus and fills kernel caches",
         .flag = &is_cold},
        {"keep", "FOLDER",
         "Keep the bus calibration, the models and the last run's output there, for later calls",
         .text = &contest->kept_folder},
        {0}};
    contest->program = incr_parse_program(argc, argv, options, &argp);
    contest->warm_up = !is_cold;
    contest->timeout_s = parse_zero_or_above("--timeout", timeout, 0);
    contest->cutoff = parse_zero_or_above("--cutoff", cutoff, 1);
    if (contest->higher_is_better && !contest->figure)
        incr_fail_usage("--higher-is-better needs --figure: a shorter time is always better");
    const int error = contest->figure ? regcomp(&contest->regex, contest->figure, REG_EXTENDED) : 0;
    char reason[128];
    if (error && regerror(error, &contest->regex, reason, sizeof reason))
        incr_fail_usage("--figure '%s' is not a regular expression: %s", contest->figure, reason);
    char *names = incr_format("%s", columns); /* `ps` still shows the command line */
    contest->columns = incr_columns_parse(names, &contest->column_count);

    incr_contest_run(contest);
    if (json)
        incr_results_print_json(contest);
    else
        incr_results_print_table(contest);

    const bool answered = incr_results_usable(contest);
    incr_columns_free(contest->columns, contest->column_count);
    free(names);
    regfree(&contest->regex);
    return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}
