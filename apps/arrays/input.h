/* An input file that can be read more than once, by offset or line by line. A fault in it ends the
 * program. */
#ifndef INCR_ARRAYS_INPUT_H
#define INCR_ARRAYS_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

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

    void **owned;
    size_t owned_count;
};

/* Opens `path`, or standard input for "-". A pipe is first copied to a nameless temporary file. */
void incr_input_open(struct incr_input *input, const char *path);

/* Ends the program with "PATH: cause". Control characters quoted from the file become '?'. */
_Noreturn void incr_input_fail(const struct incr_input *input, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Zeroed memory that lasts until the input is closed. */
void *incr_input_allocate(struct incr_input *input, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

/* Reads a line ended by LF, CR LF or CR. False at the end of the file. */
bool incr_input_next_line(struct incr_input *input);

/* Reads exactly `bytes` at `offset`, leaving the line position alone. */
void incr_input_read_at(const struct incr_input *input, size_t offset, void *buffer, size_t bytes);

void incr_input_rewind(struct incr_input *input);
void incr_input_close(struct incr_input *input);

#endif
