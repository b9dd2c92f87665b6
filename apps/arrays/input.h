/* An input file that can be read more than once, by offset or line by line. */
#ifndef INCR_ARRAYS_INPUT_H
#define INCR_ARRAYS_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "apps/arrays/error.h"

#define INCR_MAX_LINE_BYTES ((size_t)64 << 20)
#define INCR_MAX_PIPE_BYTES ((size_t)16 << 30)
#define INCR_NPY_MAGIC "\x93NUMPY"

struct incr_input {
    const char *path; /* for messages */
    FILE *file;
    size_t size_bytes;
    bool is_npy; /* anything else is text */

    char *line; /* the last line read, without its line end or a byte-order mark */
    size_t line_bytes, line_capacity;
    size_t line_number; /* from 1 */
};

/* Opens `path`, or standard input for "-". A pipe is first copied to a nameless temporary file.
 * Returns 0 or -1; call incr_input_close() either way. */
int incr_input_open(struct incr_input *input, const char *path, struct incr_file_error *error);

/* Reads a line ended by LF, CR LF or CR. Returns 1, 0 at the end of the file, or -1. */
int incr_input_next_line(struct incr_input *input, struct incr_file_error *error);

/* Reads exactly `bytes` at `offset`, leaving the line position alone. Returns 0 or -1. */
int incr_input_read_at(const struct incr_input *input, size_t offset, void *buffer, size_t bytes,
                       struct incr_file_error *error);

void incr_input_rewind(struct incr_input *input);
void incr_input_close(struct incr_input *input);

#endif
