/* Arrays of numbers in CSV, .npy and Matrix Market files, read and written by row range.
 *
 *     struct incr_file_error error;
 *     struct incr_array *array = incr_array_open(path, (struct incr_selection){0}, &error);
 *     const struct incr_array_shape *shape = incr_array_shape(array);
 *     const struct incr_rows rows = {
 *         .values = buffer, .type = INCR_ARRAY_DOUBLE,
 *         .first = 0, .count = shape->rows, .stride = shape->columns,
 *     };
 *     incr_array_read(array, &rows, &error);
 *     incr_array_close(array);
 *
 * docs/files.md describes the formats as users meet them. */
#ifndef INCR_ARRAYS_ARRAY_H
#define INCR_ARRAYS_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "apps/arrays/error.h"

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

/* Finds a file's format, by content, and its shape, which is never empty. `path` may be a pipe,
 * or "-" for standard input, and must outlive the array. Returns NULL after filling in `error`. */
struct incr_array *incr_array_open(const char *path, struct incr_selection selection,
                                   struct incr_file_error *error);

/* Counts only the chosen columns. */
const struct incr_array_shape *incr_array_shape(const struct incr_array *array);

/* A line for stderr, such as "read 150 rows x 4 columns, skipped 1 line". The array owns it. */
const char *incr_array_summary(const struct incr_array *array);

/* A row's first cell, if this is a table that is read from a later column; or else "". Valid until
 * the array's next call. */
const char *incr_array_row_label(struct incr_array *array, size_t row);

/* Fills `rows`, or returns -1 for a cell that is no finite number in the type asked for. Ranges
 * may come in any order, but a CSV file is quickest from top to bottom. Only Matrix Market files
 * are held in memory meanwhile. One thread at a time may use an array. */
int incr_array_read(struct incr_array *array, const struct incr_rows *rows,
                    struct incr_file_error *error);

void incr_array_close(struct incr_array *array);

enum incr_array_format {
    INCR_FORMAT_CSV,
    INCR_FORMAT_NPY,
    INCR_FORMAT_MATRIX_MARKET
};

/* The format that an output name asks for: .npy, .mtx, and otherwise CSV. */
enum incr_array_format incr_array_format_of(const char *path);

/* Writes some rows of an array, and with row 0 the header. The ranges must come in order.
 * Returns 0, or -1 with errno set. */
int incr_array_write(FILE *file, enum incr_array_format format,
                     const struct incr_array_shape *shape, const struct incr_rows *rows);

#endif
