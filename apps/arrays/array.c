/* Opening an array: picks the reader, and applies the rules common to all formats. */
#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "apps/arrays/foreign.h"
#include "apps/arrays/reader.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"

enum {
    PLANE_TEXT_BYTES = 32
};

/* Whether a line starts with `word`, among the comments at the top or just below them. */
static bool begins_with(struct incr_input *input, const char *word)
{
    bool found = false;
    while (incr_input_next_line(input)) {
        const char *text = input->line + strspn(input->line, " \t");
        found = *text == *word &&
                strncasecmp(text + strspn(text, "%@ "), word + 1, strlen(word + 1)) == 0;
        if (found || (*text != '\0' && *text != '%' && *text != '#'))
            break;
    }
    incr_input_rewind(input);
    return found;
}

void incr_array_open(struct incr_array *array, const char *path, struct incr_selection selection)
{
    struct incr_input *input = &array->input;
    array->selection = selection;
    array->selection.header_option = selection.header_option ? selection.header_option : "--header";
    incr_input_open(input, path);
    if (input->is_npy)
        incr_open_npy(array);
    else if (begins_with(input, "%MatrixMarket"))
        incr_open_market(array);
    else if (begins_with(input, "@relation"))
        incr_input_fail(input,
                        "is an ARFF file; keep only the lines below @data, or save it as CSV");
    else if (incr_has_extension(path, ".mtx"))
        /* Read as a table, its lines of "row column value" would pass for data. */
        incr_input_fail(input, "does not begin with a %%%%MatrixMarket line");
    else
        incr_open_csv(array);
}

struct incr_array *incr_require_array(const char *path, struct incr_selection selection)
{
    struct incr_array *array = incr_allocate(1, sizeof *array);
    incr_array_open(array, path, selection);
    incr_warn("%s: %s", path, array->summary);
    return array;
}

void incr_array_set_shape(struct incr_array *array, struct incr_array_shape shape)
{
    if (shape.rows == 0 || shape.columns == 0)
        incr_input_fail(&array->input, "holds no values: it is %zu x %zu", shape.rows,
                        shape.columns);
    if (shape.columns > INCR_ARRAY_MAX_COLUMNS ||
        shape.rows > INCR_ARRAY_MAX_VALUES / shape.columns)
        incr_input_fail(&array->input,
                        "%zu x %zu is beyond the limit of 2^40 values and 2^30 columns", shape.rows,
                        shape.columns);
    array->shape = shape;
    array->file_columns = shape.columns;
}

static size_t plane_rows(const struct incr_array *array)
{
    return array->shape.rows / (array->shape.dimensions == 3 ? array->shape.planes : 1);
}

void incr_array_summarise(struct incr_array *array, const char *format, ...)
{
    const size_t rows = plane_rows(array), columns = array->shape.columns;
    char planes[PLANE_TEXT_BYTES] = "";
    if (array->shape.dimensions == 3)
        snprintf(planes, sizeof planes, "%zu plane%s x ", array->shape.planes,
                 array->shape.planes == 1 ? "" : "s");
    const int used =
        snprintf(array->summary, sizeof array->summary, "read %s%zu row%s x %zu column%s", planes,
                 rows, rows == 1 ? "" : "s", columns, columns == 1 ? "" : "s");
    va_list values;
    va_start(values, format);
    vsnprintf(array->summary + used, sizeof array->summary - (size_t)used, format, values);
    va_end(values);
}

void incr_array_refuse_value(const struct incr_array *array, size_t row, size_t file_column,
                             double value)
{
    char plane[PLANE_TEXT_BYTES] = "";
    if (array->shape.dimensions == 3)
        snprintf(plane, sizeof plane, "plane %zu, ", row / plane_rows(array) + 1);
    incr_input_fail(&array->input, "%srow %zu, column %zu: %g is %s", plane,
                    row % plane_rows(array) + 1, file_column + 1, value,
                    isfinite(value) ? "too large for single precision" : "not a finite number");
}

const struct incr_array_shape *incr_array_shape(const struct incr_array *array)
{
    return &array->shape;
}

void incr_require_rows(struct incr_array *array, const struct incr_rows *rows)
{
    assert(rows->type != INCR_ARRAY_INT32 && rows->stride >= array->shape.columns);
    assert(rows->first <= array->shape.rows && rows->count <= array->shape.rows - rows->first);
    array->read(array, rows);
}

void incr_array_close(struct incr_array *array)
{
    if (!array)
        return;
    incr_table_close(&array->table);
    incr_input_close(&array->input);
    free(array);
}
