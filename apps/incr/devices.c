/* incr devices: what the machine has, and which of it serves a program best. */
#include "apps/common/command_line.h"
#include "apps/incr/commands.h"
#include "apps/incr/devices/inventory.h"
#include "apps/incr/devices/ranking.h"
#include "apps/incr/devices/survey.h"
#include "apps/incr/print.h"

#include <stdlib.h>
#include <string.h>

static const struct argp argp = {
    .args_doc = "\n-- PROGRAM [ARG...]\nREPORT.json...",
    .doc = "List this machine's devices, or rank devices and hosts for a program.\v"
           "Alone, it starts StarPU, and says which devices that uses and why not the others. "
           "PROGRAM is run on all devices, and again on each that did too little to be judged; its "
           "output is not shown. Reports of several hosts rank the hosts too.\n\n"
           "Examples:\n"
           "  incr devices -- incr-kmeans points.csv\n"
           "  incr devices node1.json node2.json",
};

static bool has_program(int argc, char **argv)
{
    for (int i = 1; i < argc - 1; i++)
        if (strcmp(argv[i], "--") == 0)
            return true;
    return false;
}

static void print_ranking(char **words, size_t count, bool program, bool json)
{
    struct incr_report *reports =
        program ? incr_survey_devices(words, &count) : incr_reports_read(words, count);
    json_t *ranking = json_pack("{so}", "hosts", incr_rank_hosts(reports, count, program));
    if (json)
        incr_print_json(ranking);
    else
        incr_ranking_print(json_object_get(ranking, "hosts"));
    json_decref(ranking);
    incr_reports_free(reports, count);
}

int incr_command_devices(int argc, char **argv)
{
    bool json = false;
    const struct incr_option options[] = {{"json", NULL, "Print the result as JSON", .flag = &json},
                                          {0}};
    const bool program = has_program(argc, argv); /* before argp reorders the words */
    const int first = incr_parse_command_line(argc, argv, options, NULL, &argp);
    if (first < argc)
        print_ranking(argv + first, (size_t)(argc - first), program, json);
    else
        incr_print_inventory(json);
    return EXIT_SUCCESS;
}
