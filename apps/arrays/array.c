/* Opening an array: picks the reader, and applies the rules common to all formats. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "apps/arrays/reader.h"

enum {
    PLANE_TEXT_BYTES = 32
};

/* Whether a line starts with `word`, among the comments at the top or just below them. */
static bool begins_with(struct incr_input *input, const char *word)
{
    struct incr_file_error found_again_by_reader;
    bool found = false;
    while (incr_input_next_line(input, &found_again_by_reader) > 0) {
        const char *text = input->line + strspn(input->line, " \t");
        found = *text == *word &&
                strncasecmp(text + strspn(text, "%@ "), word + 1, strlen(word + 1)) == 0;
        if (found || (*text != '\0' && *text != '%' && *text != '#'))
            break;
    }
    incr_input_rewind(input);
    return found;
}

static int open_reader(struct incr_array *array, struct incr_file_error *error)
{
    struct incr_input *input = &array->input;
    if (input->is_npy)
        array->reader = &incr_npy_reader;
    else if (begins_with(input, "%MatrixMarket"))
        array->reader = &incr_matrix_market_reader;
    else if (begins_with(input, "@relation"))
        return incr_file_fail(
            error, input->path,
            "is an ARFF file; keep only the lines below @data, or save it as CSV");
    else if (incr_array_format_of(input->path) == INCR_FORMAT_MATRIX_MARKET)
        /* Read as a table, its lines of "row column value" would pass for data. */
        return incr_file_fail(error, input->path, "does not begin with a %%%%MatrixMarket line");
    else
        array->reader = &incr_csv_reader;

    array->state = calloc(1, array->reader->state_bytes);
    if (!array->state)
        return incr_file_fail(error, input->path, "out of memory");
    return array->reader->open(array, error);
}

struct incr_array *incr_array_open(const char *path, struct incr_selection selection,
                                   struct incr_file_error *error)
{
    struct incr_array *array = calloc(1, sizeof *array);
    if (!array) {
        incr_file_fail(error, path, "out of memory");
        return NULL;
    }
    array->selection = selection;
    array->selection.header_option = selection.header_option ? selection.header_option : "--header";
    if (incr_input_open(&array->input, path, error) != 0 || open_reader(array, error) != 0) {
        incr_array_close(array);
        return NULL;
    }
    return array;
}

int incr_array_set_shape(struct incr_array *array, struct incr_array_shape shape,
                         struct incr_file_error *error)
{
    if (shape.rows == 0 || shape.columns == 0)
        return incr_file_fail(error, array->input.path, "holds no values: it is %zu x %zu",
                              shape.rows, shape.columns);
    if (shape.columns > INCR_ARRAY_MAX_COLUMNS ||
        shape.rows > INCR_ARRAY_MAX_VALUES / shape.columns)
        return incr_file_fail(error, array->input.path,
                              "%zu x %zu is beyond the limit of 2^40 values and 2^30 columns",
                              shape.rows, shape.columns);
    array->shape = shape;
    array->file_columns = shape.columns;
    return 0;
}

static size_t plane_rows(const struct incr_array *array)
{
    return array->shape.rows / (array->shape.dimensions == 3 ? array->shape.planes : 1);
}

void incr_array_summarise(struct incr_array *array, const char *remarks)
{
    const size_t rows = plane_rows(array), columns = array->shape.columns;
    char planes[PLANE_TEXT_BYTES] = "";
    if (array->shape.dimensions == 3)
        snprintf(planes, sizeof planes, "%zu plane%s x ", array->shape.planes,
                 array->shape.planes == 1 ? "" : "s");
    snprintf(array->summary, sizeof array->summary, "read %s%zu row%s x %zu column%s%s", planes,
             rows, rows == 1 ? "" : "s", columns, columns == 1 ? "" : "s", remarks);
}

int incr_array_refuse_value(const struct incr_array *array, size_t row, size_t file_column,
                            double value, struct incr_file_error *error)
{
    char plane[PLANE_TEXT_BYTES] = "";
    if (array->shape.dimensions == 3)
        snprintf(plane, sizeof plane, "plane %zu, ", row / plane_rows(array) + 1);
    return incr_file_fail(error, array->input.path, "%srow %zu, column %zu: %g is %s", plane,
                          row % plane_rows(array) + 1, file_column + 1, value,
                          isfinite(value) ? "too large for single precision"
                                          : "not a finite number");
}

const struct incr_array_shape *incr_array_shape(const struct incr_array *array)
{
    return &array->shape;
}

const char *incr_array_summary(const struct incr_array *array)
{
    return array->summary;
}

int incr_array_read(struct incr_array *array, const struct incr_rows *rows,
                    struct incr_file_error *error)
{
    assert(rows->type != INCR_ARRAY_INT32 && rows->stride >= array->shape.columns);
    assert(rows->first <= array->shape.rows && rows->count <= array->shape.rows - rows->first);
    return array->reader->read(array, rows, error);
}

void incr_array_close(struct incr_array *array)
{
    if (!array)
        return;
    if (array->state)
        array->reader->close(array->state);
    incr_input_close(&array->input);
    free(array->state);
    free(array->picks);
    free(array);
}
