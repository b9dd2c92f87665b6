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

static const struct argp argp = {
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
    const char *page = NULL;
    bool json = false;
    const struct incr_option options[] = {
        {"output", "PAGE.html", "The page to write (default: report.html)", .text = &page,
         .letter = 'o'},
        {"json", NULL, "Print the figures and advice; write a page only with -o", .flag = &json},
        {0}};
    const int first = incr_parse_command_line(argc, argv, options, NULL, &argp);
    const size_t count = argc - first;
    if (!count)
        incr_fail_usage("no report given: 'incr run --report FILE -- PROGRAM' writes one");
    if (page && incr_looks_like_report(page))
        incr_fail_usage("-o %s would overwrite a JSON file: name the page, as in -o run.html",
                        page);
    struct incr_report report = incr_ranks_merge(incr_ranks_read(argv + first, count), count);
    if (!json && !(page && incr_file_is_written_straight(page))) {
        incr_print_verdict(&report, stdout);
        incr_print_advice(&report, "Advice", stdout);
    }
    if (page) {
        incr_page_write(&report, page);
    } else if (!json) {
        incr_page_write(&report, "report.html");
        puts("Wrote report.html");
    }
    if (json) {
        json_t *analysis = incr_analysis(&report);
        incr_print_json(analysis);
        json_decref(analysis);
    }
    incr_report_free(&report);
    return EXIT_SUCCESS;
}
