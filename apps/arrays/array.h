/* Arrays of numbers in CSV, .npy and Matrix Market files, read and written by row range.
 * Errors end the program with a message. docs/files.md describes the formats. */
#ifndef INCR_ARRAYS_ARRAY_H
#define INCR_ARRAYS_ARRAY_H

#include "apps/common/output.h"

#include <stdint.h>

/* Larger files are refused before anything is allocated for them. */
#define INCR_ARRAY_MAX_VALUES ((size_t)1 << 40)
#define INCR_ARRAY_MAX_COLUMNS ((size_t)1 << 30)

/* Every array is seen as rows x columns. A vector of n is n x 1, and an array of shape (a, b, c)
 * is its `a` planes one below the other: a * b rows of c columns. */
struct incr_array_shape {
    size_t rows, columns;
    int dimensions; /* 1, 2 or 3; only .npy has other than 2, and for writing 0 means 2 */
    size_t planes;  /* the first extent, where there are 3 dimensions */
};

enum incr_array_type {
    INCR_ARRAY_DOUBLE,
    INCR_ARRAY_FLOAT,
    INCR_ARRAY_INT32 /* for writing only */
};

static inline enum incr_array_type incr_real_type(bool single_precision)
{
    return single_precision ? INCR_ARRAY_FLOAT : INCR_ARRAY_DOUBLE;
}

/* Rows first .. first + count - 1 in the caller's memory: column c of row first + r is
 * values[r * stride + c]. */
struct incr_rows {
    void *values;
    enum incr_array_type type;
    size_t first, count, stride;
};

struct incr_array;

#define INCR_NO_HEADER SIZE_MAX

/* What the user said about a file. Zeros leave it to the reader. */
struct incr_selection {
    const char *columns; /* a list such as "1,3-5,width" that counts from 1 */
    /* The line of a table that names its columns, or INCR_NO_HEADER if no row with numbers does. */
    size_t header_line;
    const char *header_option; /* the one that sets it, for messages; "--header" if NULL */
    /* Without `columns`: is shown each line above a table's data that has a cell for each column,
     * and returns the list to read, or NULL. The last list counts. */
    const char *(*choose)(void *context, const char *const *names, size_t count, bool is_comment);
    void *context;
};

/* Finds a file's format, by content, and its shape, which is never empty, and says on stderr what
 * it holds. `path` may be a pipe, or "-" for standard input, and must outlive the array. */
struct incr_array *incr_require_array(const char *path, struct incr_selection selection);

/* Counts only the chosen columns. */
const struct incr_array_shape *incr_array_shape(const struct incr_array *array);

/* A row's first cell, if this is a table that is read from a later column; or else "". Valid until
 * the array's next call. */
const char *incr_array_row_label(struct incr_array *array, size_t row);

/* Fills `rows` with finite numbers. Ranges may come in any order, but a CSV file is quickest from
 * top to bottom. Only Matrix Market files are held in memory. For one thread at a time. */
void incr_require_rows(struct incr_array *array, const struct incr_rows *rows);

void incr_array_close(struct incr_array *array);

/* Writes some rows of an array, and with row 0 the header, as the output's name asks: .npy, .mtx or
 * else CSV. The ranges must come in order. */
void incr_write_rows(const struct incr_output *output, const struct incr_array_shape *shape,
                     const struct incr_rows *rows);

#endif
