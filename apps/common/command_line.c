#include "apps/common/command_line.h"

#include "apps/common/error.h"
#include "apps/common/number.h"

#include <string.h>

enum {
    MAX_OPTIONS = 32,
    FIRST_KEY = 0x1000
};

struct parser {
    const struct incr_option *options[MAX_OPTIONS];
    struct argp_option help[MAX_OPTIONS + 1];
    int count;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    const struct parser *parser = state->input;
    int i = 0;
    while (i < parser->count && (!parser->help[i].name || parser->help[i].key != key))
        i++;
    if (i == parser->count)
        return ARGP_ERR_UNKNOWN;
    const struct incr_option *option = parser->options[i];
    char name[64];
    snprintf(name, sizeof name, "--%s", option->name);
    if (option->count)
        *option->count = incr_parse_count(name, text, option->min, option->max);
    else if (option->text)
        *option->text = text;
    else
        *option->flag = true;
    return 0;
}

static void add_options(struct parser *parser, const struct incr_option *option)
{
    for (; option && (option->name || option->help) && parser->count < MAX_OPTIONS; option++) {
        const int key = option->letter ? option->letter : FIRST_KEY + parser->count;
        parser->options[parser->count] = option;
        parser->help[parser->count++] =
            (struct argp_option){option->name,       option->name ? key : 0,
                                 option->value_name, option->help ? 0 : OPTION_HIDDEN,
                                 option->help,       0};
    }
}

static int parse(int argc, char **argv, const struct incr_option *options,
                 const struct incr_option *more, const struct argp *argp, unsigned flags)
{
    struct parser parser = {0};
    add_options(&parser, options);
    add_options(&parser, more);
    const struct argp whole = {parser.help, parse_option,
                               .children = (struct argp_child[]){{.argp = argp}, {0}}};
    int first_operand;
    argp_err_exit_status = INCR_EXIT_USAGE;
    const error_t error = argp_parse(&whole, argc, argv, flags, &first_operand, &parser);
    if (error)
        incr_fail_usage("cannot read the command line: %s", strerror(error));
    return first_operand;
}

int incr_parse_command_line(int argc, char **argv, const struct incr_option *options,
                            const struct incr_option *more, const struct argp *argp)
{
    return parse(argc, argv, options, more, argp, 0);
}

int incr_parse_leading_options(int argc, char **argv, const struct incr_option *options,
                               const struct argp *argp)
{
    return parse(argc, argv, options, NULL, argp, ARGP_IN_ORDER);
}
