/* The options that every application has. */
#ifndef INCR_COMMON_OPTIONS_H
#define INCR_COMMON_OPTIONS_H

#include "apps/arrays/array.h"
#include "apps/common/command_line.h"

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
    const struct argp *argp; /* its description, and any options that need a parser */
    const struct incr_option *options;
    const char *columns_help; /* it takes --columns and a FILE */
    const char *tile_help;    /* what --tile counts */
    const char *output_help;  /* what -o writes */
    bool has_loop;            /* it takes --self-sizing */
    bool reads_table;         /* it takes --header */
};

/* Parses the command line, or exits. The application's parser gets `settings` as state->input. */
struct incr_options incr_parse_options(int argc, char **argv, const struct incr_command *command,
                                       void *settings);

/* The value of an option like --header: a line's number, "none", or NULL. */
size_t incr_parse_header(const char *option, const char *text);

static inline struct incr_selection incr_selection_of(const struct incr_options *options,
                                                      const char *columns)
{
    return (struct incr_selection){.columns = columns, .header_line = options->header_line};
}

static inline size_t incr_real_bytes(const struct incr_options *options)
{
    return options->single_precision ? sizeof(float) : sizeof(double);
}

#endif
