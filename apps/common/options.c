#include "config.h"

#include "apps/common/options.h"

#include "apps/common/error.h"
#include "apps/common/number.h"

#include <ctype.h>
#include <string.h>

size_t incr_parse_header(const char *option, const char *text)
{
    if (!text || strcmp(text, "none") == 0)
        return text ? INCR_NO_HEADER : 0;
    if (!isdigit((unsigned char)*text) || *text == '0')
        incr_fail_usage("%s must be a line's number, from 1, or none, not '%s'", option, text);
    return incr_parse_count(option, text, 1, INCR_NO_HEADER - 1);
}

static void print_version(FILE *stream, struct argp_state *state)
{
    fprintf(stream, "%s (%s) %s\n", state->name, PACKAGE_NAME, PACKAGE_VERSION);
}

struct incr_options incr_parse_options(int argc, char **argv, const struct incr_command *command)
{
    struct incr_options options = {0};
    const char *precision = "double", *header = NULL;
    struct incr_option shared[10] =
        {
            {.help = "Files, running and results:"},
            {"output", "FILE", command->output_help, .text = &options.output, .letter = 'o'},
            {"json", NULL, "Print the result as JSON", .flag = &options.json},
            {"check", NULL, "Verify the result with plain serial code", .flag = &options.check},
            {"tile", "N", command->tile_help, .count = &options.tile, 1, SIZE_MAX},
            {"precision", "single|double", "Arithmetic (default: double)", .text = &precision},
        },
                       *next = shared + 6;
    if (command->has_loop)
        *next++ =
            (struct incr_option){"self-sizing", NULL, "Run as a self-sizing loop, with no tiles",
                                 .flag = &options.self_sizing};
    if (command->columns_help) {
        *next++ = (struct incr_option){
            "header", "LINE|none", "The line of a table that names its columns", .text = &header};
        *next = (struct incr_option){"columns", "LIST", command->columns_help,
                                     .text = &options.columns};
    }
    argp_program_version_hook = print_version;
    int operand = incr_parse_command_line(argc, argv, command->options, shared, command->argp);

    options.path = command->columns_help && operand < argc ? argv[operand++] : NULL;
    if (operand < argc)
        incr_fail_usage("'%s' is one argument too many: an output's name goes after -o",
                        argv[operand]);
    if (options.columns && !options.path)
        incr_fail_usage("--columns needs a FILE");
    options.single_precision = strcmp(precision, "single") == 0;
    if (!options.single_precision && strcmp(precision, "double") != 0)
        incr_fail_usage("--precision must be single or double, not '%s'", precision);
    if (options.self_sizing && options.tile)
        incr_fail_usage("--self-sizing chooses its own pieces, so it cannot have --tile");
    options.header_line = incr_parse_header("--header", header);
    return options;
}
