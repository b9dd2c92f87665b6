/* What the readers of the three formats share. Applications include array.h instead. */
#ifndef INCR_ARRAYS_READER_H
#define INCR_ARRAYS_READER_H

#include <float.h>
#include <math.h>

#include "apps/arrays/array.h"
#include "apps/arrays/input.h"

struct incr_array {
    struct incr_input input;
    const struct incr_reader *reader;
    void *state; /* the reader's own: `state_bytes`, zeroed */
    struct incr_selection selection;

    struct incr_array_shape shape;
    size_t file_columns;
    size_t *picks; /* the file's column for each column of `shape`; NULL takes them all */
    char summary[256];
};

/* Functions return 0, or -1 after filling in `error`. */
struct incr_reader {
    size_t state_bytes;
    int (*open)(struct incr_array *array, struct incr_file_error *error);
    int (*read)(struct incr_array *array, const struct incr_rows *rows,
                struct incr_file_error *error);
    void (*close)(void *state); /* also after a failed open */
};

extern const struct incr_reader incr_csv_reader, incr_npy_reader, incr_matrix_market_reader;

/* Takes the file's whole shape, unless it is empty or beyond the limits. */
int incr_array_set_shape(struct incr_array *array, struct incr_array_shape shape,
                         struct incr_file_error *error);

/* Writes the summary: the shape, followed by the reader's `remarks`. */
void incr_array_summarise(struct incr_array *array, const char *remarks);

/* Says why incr_rows_store() refused the value at this place in the file, and returns -1. */
int incr_array_refuse_value(const struct incr_array *array, size_t row, size_t file_column,
                            double value, struct incr_file_error *error);

static inline size_t incr_array_file_column(const struct incr_array *array, size_t column)
{
    return array->picks ? array->picks[column] : column;
}

/* `row` counts from the top of the array. False if the value is not finite in the rows' type. */
static inline bool incr_rows_store(const struct incr_rows *rows, size_t row, size_t column,
                                   double value)
{
    const size_t index = (row - rows->first) * rows->stride + column;
    if (rows->type == INCR_ARRAY_FLOAT) {
        ((float *)rows->values)[index] = (float)value;
        return fabsf((float)value) <= FLT_MAX;
    }
    ((double *)rows->values)[index] = value;
    return fabs(value) <= DBL_MAX;
}

#endif
