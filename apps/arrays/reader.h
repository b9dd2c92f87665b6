/* What the readers of the three formats share. Applications include array.h instead. */
#ifndef INCR_ARRAYS_READER_H
#define INCR_ARRAYS_READER_H

#include <float.h>
#include <math.h>

#include "apps/arrays/array.h"
#include "apps/arrays/table.h"

struct incr_array {
    struct incr_input input;
    struct incr_table table; /* if it is one */
    void *state;             /* the reader's own */
    void (*read)(struct incr_array *array, const struct incr_rows *rows);
    struct incr_selection selection;

    struct incr_array_shape shape;
    size_t file_columns;
    size_t *picks; /* the file's column for each column of `shape`; NULL takes them all */
    char summary[256];
};

/* Opens a zeroed array, which can be closed however far that got. */
void incr_array_open(struct incr_array *array, const char *path, struct incr_selection selection);

void incr_open_csv(struct incr_array *array);
void incr_open_npy(struct incr_array *array);
void incr_open_market(struct incr_array *array);

/* Takes the file's whole shape, unless it is empty or beyond the limits. */
void incr_array_set_shape(struct incr_array *array, struct incr_array_shape shape);

/* Narrows the array to a list such as "1,3-5,8-,width"; a NULL list leaves it whole. `find` gives
 * the file's column of a name, and is NULL for formats without names. */
typedef size_t incr_column_finder(struct incr_array *array, const char *name);
void incr_pick_columns(struct incr_array *array, const char *list, incr_column_finder *find);

/* Writes the summary: the shape, followed by the reader's remarks. */
void incr_array_summarise(struct incr_array *array, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says why incr_rows_store() refused the value at this place in the file. */
_Noreturn void incr_array_refuse_value(const struct incr_array *array, size_t row,
                                       size_t file_column, double value);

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
