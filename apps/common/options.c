#include "config.h"

#include "apps/common/options.h"

#include "apps/arrays/array.h"
#include "apps/common/error.h"
#include "apps/common/number.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>

enum {
    OPTION_JSON = 0x1000,
    OPTION_CHECK,
    OPTION_TILE,
    OPTION_SELF_SIZING,
    OPTION_PRECISION,
    OPTION_HEADER
};

struct parser_input {
    struct incr_options options;
    void *settings;
};

static bool parse_is_single(const char *text)
{
    if (strcmp(text, "single") != 0 && strcmp(text, "double") != 0)
        incr_fail_usage("--precision must be single or double, not '%s'", text);
    return strcmp(text, "single") == 0;
}

size_t incr_parse_header(const char *option, const char *text)
{
    if (strcmp(text, "none") == 0)
        return INCR_NO_HEADER;
    if (!isdigit((unsigned char)*text) || *text == '0')
        incr_fail_usage("%s must be a line's number, from 1, or none, not '%s'", option, text);
    return incr_parse_count(option, text, 1, INCR_NO_HEADER - 1);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct parser_input *input = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = input->settings;
        return 0;
    case OPTION_JSON:
        input->options.json = true;
        return 0;
    case OPTION_CHECK:
        input->options.check = true;
        return 0;
    case OPTION_TILE:
        input->options.tile = incr_parse_count("--tile", text, 1, SIZE_MAX);
        return 0;
    case OPTION_SELF_SIZING:
        input->options.self_sizing = true;
        return 0;
    case OPTION_PRECISION:
        input->options.single_precision = parse_is_single(text);
        return 0;
    case OPTION_HEADER:
        input->options.header_line = incr_parse_header("--header", text);
        return 0;
    case 'o':
        input->options.output = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void print_version(FILE *stream, struct argp_state *state)
{
    fprintf(stream, "%s (%s) %s\n", state->name, PACKAGE_NAME, PACKAGE_VERSION);
}

struct incr_options incr_parse_options(int argc, char **argv, const struct incr_command *command,
                                       void *settings)
{
    const struct argp_option self_sizing = {
        "self-sizing", OPTION_SELF_SIZING, NULL, 0, "Run as a self-sizing loop, with no tiles", 0};
    const struct argp_option header = {
        "header", OPTION_HEADER, "LINE|none", 0, "The line of a table that names its columns", 0};
    struct argp_option options[] = {
        {NULL, 0, NULL, 0, "Running and results:", 100},
        {"output", 'o', "FILE", 0, command->output_help, 0},
        {"json", OPTION_JSON, NULL, 0, "Print the result as JSON", 0},
        {"check", OPTION_CHECK, NULL, 0, "Verify the result with plain serial code", 0},
        {"tile", OPTION_TILE, "N", 0, command->tile_help, 0},
        {"precision", OPTION_PRECISION, "single|double", 0, "Arithmetic (default: double)", 0},
        {0}, /* room for the two above */
        {0},
        {0},
    };
    struct argp_option *next = options + sizeof options / sizeof *options - 3;
    if (command->has_loop)
        *next++ = self_sizing;
    if (command->reads_table)
        *next = header;
    const struct argp_child children[] = {{.argp = command->argp}, {0}};
    const struct argp argp = {.options = options, .parser = parse_option, .children = children};
    struct parser_input input = {.settings = settings};

    argp_err_exit_status = INCR_EXIT_USAGE;
    argp_program_version_hook = print_version;
    const error_t error = argp_parse(&argp, argc, argv, 0, NULL, &input);
    if (error)
        incr_fail_usage("cannot read the command line: %s", strerror(error));
    if (input.options.self_sizing && input.options.tile)
        incr_fail_usage("--self-sizing chooses its own pieces, so it cannot have --tile");
    return input.options;
}
