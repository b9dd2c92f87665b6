/* incr compare: the command line. The work is in compare/. */
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/number.h"
#include "apps/incr/commands.h"
#include "apps/incr/compare/contest.h"
#include "apps/incr/compare/results.h"

#include <stdlib.h>

enum {
    OPTION_COLUMNS = 0x1000,
    OPTION_CALIBRATION_RUNS,
    OPTION_CUTOFF,
    OPTION_FIGURE,
    OPTION_HIGHER_IS_BETTER,
    OPTION_JSON,
    OPTION_KEEP,
    OPTION_NO_WARM_UP,
    OPTION_REPEATS,
    OPTION_TIMEOUT,
};

struct settings {
    struct incr_contest contest;
    const char *columns;
    bool json;
};

static double parse_zero_or_above(const char *option, const char *text, double lowest)
{
    const double value = incr_parse_real(option, text);
    if (value != 0 && value <= lowest)
        incr_fail_usage("%s must be above %g, or 0 for no limit, not '%s'", option, lowest, text);
    return value;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    struct incr_contest *contest = &settings->contest;
    switch (key) {
    case OPTION_COLUMNS:
        settings->columns = text;
        return 0;
    case OPTION_CALIBRATION_RUNS:
        contest->calibration_runs = incr_parse_count("--calibration-runs", text, 0, INCR_MAX_RUNS);
        return 0;
    case OPTION_CUTOFF:
        contest->cutoff = parse_zero_or_above("--cutoff", text, 1);
        return 0;
    case OPTION_FIGURE:
        contest->figure = text;
        return 0;
    case OPTION_HIGHER_IS_BETTER:
        contest->higher_is_better = true;
        return 0;
    case OPTION_JSON:
        settings->json = true;
        return 0;
    case OPTION_KEEP:
        contest->kept_folder = text;
        return 0;
    case OPTION_NO_WARM_UP:
        contest->warm_up = false;
        return 0;
    case OPTION_REPEATS:
        contest->repeats = incr_parse_count("--repeats", text, 1, INCR_MAX_RUNS);
        return 0;
    case OPTION_TIMEOUT:
        contest->timeout_s = parse_zero_or_above("--timeout", text, 0);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to measure:", 1},
    {"columns", OPTION_COLUMNS, "LIST", 0, "Columns to run, separated by commas (see below)", 0},
    {"figure", OPTION_FIGURE, "PATTERN", 0,
     "Compare a number that the program prints, not the time of its process. PATTERN is an "
     "extended regular expression; the number is in its first group, or else is the next one on "
     "the line. The last match counts",
     0},
    {"higher-is-better", OPTION_HIGHER_IS_BETTER, NULL, 0, "The figure is a rate, not a time", 0},
    {"json", OPTION_JSON, NULL, 0, "Print the results as JSON", 0},
    {NULL, 0, NULL, 0, "How long to spend:", 2},
    {"repeats", OPTION_REPEATS, "N", 0, "Timed runs of each column (default: 5)", 0},
    {"calibration-runs", OPTION_CALIBRATION_RUNS, "N", 0,
     "Untimed runs that calibrate the peers' models (default: 3)", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0,
     "Call a run hung after this long (default: 600; 0: never)", 0},
    {"cutoff", OPTION_CUTOFF, "FACTOR", 0,
     "Give up on a column this many times worse than the best (default: 3; 0: never)", 0},
    {"no-warm-up", OPTION_NO_WARM_UP, NULL, 0,
     "Skip the untimed first run, which measures the bus and fills kernel caches", 0},
    {"keep", OPTION_KEEP, "FOLDER", 0,
     "Keep the bus calibration, the models and the last run's output there, for later calls", 0},
    {0},
};

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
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
    struct settings settings = {
        .contest =
            {.repeats = 5, .calibration_runs = 3, .timeout_s = 600, .cutoff = 3, .warm_up = true},
        .columns = INCR_DEFAULT_COLUMNS,
    };
    struct incr_contest *contest = &settings.contest;
    contest->program = incr_parse_command_and_program(&argp, argc, argv, &settings);
    if (contest->higher_is_better && !contest->figure)
        incr_fail_usage("--higher-is-better needs --figure: a shorter time is always better");
    const int error = contest->figure ? regcomp(&contest->regex, contest->figure, REG_EXTENDED) : 0;
    char reason[128];
    if (error && regerror(error, &contest->regex, reason, sizeof reason))
        incr_fail_usage("--figure '%s' is not a regular expression: %s", contest->figure, reason);
    char *names = incr_format("%s", settings.columns); /* `ps` still shows the command line */
    contest->columns = incr_columns_parse(names, &contest->column_count);

    incr_contest_run(contest);
    if (settings.json)
        incr_results_print_json(contest);
    else
        incr_results_print_table(contest);

    const bool answered = incr_results_usable(contest);
    incr_columns_free(contest->columns, contest->column_count);
    free(names);
    regfree(&contest->regex);
    return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}
