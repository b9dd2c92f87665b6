/* A command line from a table of options, on top of argp. A wrong one is a usage error. */
#ifndef INCR_COMMON_COMMAND_LINE_H
#define INCR_COMMON_COMMAND_LINE_H

#include <argp.h>
#include <stdbool.h>

/* One of `count`, `text` and `flag` gets the value. With no name it is a heading, and with no help
 * it is hidden. A list of them ends with zeros. */
struct incr_option {
    const char *name, *value_name, *help;
    size_t *count, min, max;
    const char **text;
    bool *flag;
    char letter;
};

/* Takes the options of both lists; `more` may be NULL. `argp` has the description. Returns
 * the index of the first operand, with the others after it. */
int incr_parse_command_line(int argc, char **argv, const struct incr_option *options,
                            const struct incr_option *more, const struct argp *argp);

/* The same, but options end at the first operand: what follows may be another program's. */
int incr_parse_leading_options(int argc, char **argv, const struct incr_option *options,
                               const struct argp *argp);

#endif
