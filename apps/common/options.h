/* The options that every application has. */
#ifndef INCR_COMMON_OPTIONS_H
#define INCR_COMMON_OPTIONS_H

#include "apps/arrays/array.h"
#include "apps/common/command_line.h"
#include "apps/common/real.h"

struct incr_options {
    bool json;
    bool check;
    bool single_precision;
    bool self_sizing;
    size_t tile;        /* 0: the application chooses */
    size_t header_line; /* as in struct incr_selection */
    const char *output; /* NULL: none */
    const char *path;   /* the FILE, or NULL */
    const char *columns;
};

/* An application's own part of the command line. */
struct incr_command {
    const struct argp *argp; /* its description */
    const struct incr_option *options;
    const char *columns_help; /* it takes a FILE, --columns and --header */
    const char *tile_help;    /* what --tile counts */
    const char *output_help;  /* what -o writes */
    bool has_loop;            /* it takes --self-sizing */
};

/* Parses the command line, or exits. */
struct incr_options incr_parse_options(int argc, char **argv, const struct incr_command *command);

/* The value of an option like --header: a line's number, "none", or NULL. */
size_t incr_parse_header(const char *option, const char *text);

static inline struct incr_selection incr_selection_of(const struct incr_options *options)
{
    return (struct incr_selection){.columns = options->columns,
                                   .header_line = options->header_line};
}

#endif
