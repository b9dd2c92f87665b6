/* incr devices: what the machine has, and which of it serves a program best. */
#include "apps/incr/commands.h"
#include "apps/incr/devices/inventory.h"
#include "apps/incr/devices/ranking.h"
#include "apps/incr/devices/survey.h"
#include "apps/incr/print.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPTION_JSON = 0x1000
};

struct settings {
    char **words; /* reports, or a program and its arguments */
    size_t word_count;
    bool json;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    (void)text;
    struct settings *settings = state->input;
    switch (key) {
    case OPTION_JSON:
        settings->json = true;
        return 0;
    case ARGP_KEY_ARGS:
        settings->words = state->argv + state->next;
        settings->word_count = state->argc - state->next;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"json", OPTION_JSON, NULL, 0, "Print the result as JSON", 0},
    {0},
};

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "\n-- PROGRAM [ARG...]\nREPORT.json...",
    .doc = "List this machine's devices, or rank devices and hosts for a program.\v"
           "Alone, it says which devices StarPU will use, and why it will not use the others. "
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

static void print_ranking(const struct settings *settings, bool program)
{
    size_t count = settings->word_count;
    struct incr_report *reports = program ? incr_survey_devices(settings->words, &count)
                                          : incr_reports_read(settings->words, count);
    json_t *ranking = json_pack("{so}", "hosts", incr_rank_hosts(reports, count, program));
    if (settings->json)
        incr_print_json(ranking);
    else
        incr_ranking_print(json_object_get(ranking, "hosts"));
    json_decref(ranking);
    incr_reports_free(reports, count);
}

int incr_command_devices(int argc, char **argv)
{
    struct settings settings = {0};
    const bool program = has_program(argc, argv); /* before argp reorders the words */
    incr_parse_command(&argp, argc, argv, &settings);
    if (settings.word_count) {
        print_ranking(&settings, program);
        return EXIT_SUCCESS;
    }
    json_t *inventory = incr_inventory();
    if (settings.json)
        incr_print_json(inventory);
    else
        incr_inventory_print(inventory);
    json_decref(inventory);
    return EXIT_SUCCESS;
}
