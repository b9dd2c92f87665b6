/* incr report: the policy's JSON report as advice, and as a page to read. */
#include "apps/common/error.h"
#include "apps/incr/commands.h"
#include "apps/incr/print.h"
#include "apps/incr/reports/analysis.h"
#include "apps/incr/reports/merge.h"
#include "apps/incr/reports/page.h"
#include "apps/incr/reports/terminal.h"
#include "scheduler/file/file.h"

#include <stdlib.h>

enum {
    OPTION_JSON = 0x1000
};

struct settings {
    char **paths;
    size_t path_count;
    const char *page;
    bool json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case 'o':
        settings->page = text;
        return 0;
    case OPTION_JSON:
        settings->json = true;
        return 0;
    case ARGP_KEY_ARGS:
        settings->paths = state->argv + state->next;
        settings->path_count = state->argc - state->next;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"output", 'o', "PAGE.html", 0, "The page to write (default: report.html)", 0},
    {"json", OPTION_JSON, NULL, 0, "Print the figures and advice; write a page only with -o", 0},
    {0},
};

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "REPORT.json...",
    .doc = "Print a report's advice, and turn it into one self-contained web page.\v"
           "The page shows what limited the run, what to change, who did the work, and how the "
           "estimates converged. Several reports are merged, as the ranks of one run.\n\n"
           "Example:\n"
           "  incr run --report run.json -- ./solver\n"
           "  incr report run.json -o run.html",
};

int incr_command_report(int argc, char **argv)
{
    struct settings settings = {0};
    incr_parse_command(&argp, argc, argv, &settings);
    if (!settings.path_count)
        incr_fail_usage("no report given: 'incr run --report FILE -- PROGRAM' writes one");
    if (settings.page && incr_looks_like_report(settings.page))
        incr_fail_usage("-o %s would overwrite a JSON file: name the page, as in -o run.html",
                        settings.page);
    struct incr_report report =
        incr_ranks_merge(incr_ranks_read(settings.paths, settings.path_count), settings.path_count);
    if (!settings.json && !(settings.page && incr_file_is_written_straight(settings.page))) {
        incr_print_verdict(&report, stdout);
        incr_print_advice(&report, "Advice", stdout);
    }
    if (settings.page) {
        incr_page_write(&report, settings.page);
    } else if (!settings.json) {
        incr_page_write(&report, "report.html");
        puts("Wrote report.html");
    }
    if (settings.json) {
        json_t *analysis = incr_analysis(&report);
        incr_print_json(analysis);
        json_decref(analysis);
    }
    incr_report_free(&report);
    return EXIT_SUCCESS;
}
