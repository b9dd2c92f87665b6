/* Reads a table with the columns device, kernel, size and seconds. */
#include "apps/arrays/table.h"
#include "apps/arrays/number.h"
#include "apps/common/error.h"
#include "apps/incr/predict/timings.h"
#include "apps/incr/print.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum column {
    DEVICE,
    KERNEL,
    SIZE,
    SECONDS,
    COLUMN_COUNT
};

static const char *const column_names[COLUMN_COUNT] = {"device", "kernel", "size", "seconds"};

struct reader {
    const char *path;
    struct incr_table *table;
    struct incr_table_row row;
    size_t places[COLUMN_COUNT];
    struct incr_table_shape shape; /* the header's */
};

static bool next_row(struct reader *reader)
{
    struct incr_file_error error;
    const int status = incr_table_next(reader->table, &reader->row, &error);
    if (status < 0)
        incr_fail("%s", error.message);
    return status > 0;
}

/* Returns a bit for each column that the present row names. */
static unsigned find_columns(const struct incr_table_row *row, size_t *places,
                             struct incr_table_shape *shape)
{
    const bool is_shifted = row->separator == ' ' && row->mark == INCR_MARK_APART;
    unsigned found = 0;
    for (size_t place = row->width; place-- > is_shifted;) {
        const char *cell = incr_skip_mark(row->cells[place]);
        for (enum column column = 0; column < COLUMN_COUNT; column++) {
            if (strcasecmp(cell, column_names[column]) == 0) {
                places[column] = place - is_shifted;
                found |= 1U << column;
            }
        }
    }
    *shape = (struct incr_table_shape){row->count - is_shifted, row->width - is_shifted};
    return found;
}

/* Titles may stand above the header. */
static void read_header(struct reader *reader)
{
    unsigned most = 0;
    while (next_row(reader)) {
        const unsigned found = find_columns(&reader->row, reader->places, &reader->shape);
        if (__builtin_popcount(found) == COLUMN_COUNT)
            return;
        if (__builtin_popcount(found) > __builtin_popcount(most))
            most = found;
    }
    incr_fail("%s: no column is named '%s': the table needs the header device,kernel,size,seconds",
              reader->path, column_names[__builtin_ctz(~most)]);
}

static const char *cell_in(const struct reader *reader, enum column column)
{
    const char *cell = incr_table_cell(&reader->row, reader->places[column]);
    if (!*cell)
        incr_fail("%s: line %zu has no %s", reader->path, reader->row.line, column_names[column]);
    return cell;
}

static const char *name_in(const struct reader *reader, enum column column)
{
    json_t *string = json_string(cell_in(reader, column));
    if (!string)
        incr_fail("%s: line %zu: the %s is not UTF-8: save the file in that encoding", reader->path,
                  reader->row.line, column_names[column]);
    json_decref(string);
    return cell_in(reader, column);
}

/* Where commas do not separate cells, one is the decimal mark of a time, and a point may set off
 * the thousands of a size. */
static bool is_ambiguous(const struct reader *reader, enum column column, const char *cell)
{
    const char separator = reader->row.separator;
    if (incr_mark_is_ambiguous(cell, ','))
        return column == SIZE || separator == ',';
    return incr_mark_is_ambiguous(cell, '.') && column == SIZE &&
           (separator == ';' || separator == '\t');
}

/* Unquoted, 1,5 and 1,024 each become two cells, and make the row longer than the header. */
static bool may_be_split(const struct reader *reader, enum column column, const char *cell)
{
    const char *next = incr_table_cell(&reader->row, reader->places[column] + 1);
    return reader->row.separator == ',' && reader->row.width > reader->shape.cells &&
           !strchr(cell, '.') && isdigit((unsigned char)*next) && !strchr(next, '.');
}

static double number_in(const struct reader *reader, enum column column)
{
    const char *cell = cell_in(reader, column);
    double value = 0;
    if (!incr_text_to_number(cell, &value) || !isfinite(value) || value <= 0)
        incr_fail("%s: line %zu: %s must be a number above 0, not '%s'", reader->path,
                  reader->row.line, column_names[column], incr_printable(cell).letters);
    if (may_be_split(reader, column, cell))
        incr_fail("%s: line %zu has more cells than the header, as if a number were cut at a "
                  "comma: write numbers without commas, or name every column",
                  reader->path, reader->row.line);
    if (is_ambiguous(reader, column, cell))
        incr_fail("%s: line %zu: the mark in '%s' could set off decimals or thousands: write the "
                  "number without it",
                  reader->path, reader->row.line, cell);
    return value;
}

/* Only a regular file can be looked at before it is read, so a piped report ends up here. */
static void refuse_report(struct incr_input *input)
{
    struct incr_file_error found_again_later;
    if (incr_input_next_line(input, &found_again_later) > 0 && input->line[0] == '{')
        incr_fail("%s: is JSON, not a table: give a report as a plain file, not through a pipe",
                  input->path);
    incr_input_rewind(input);
}

void incr_timings_add_table(struct incr_timings *timings, const char *path)
{
    struct incr_input input;
    struct incr_file_error error;
    struct reader reader = {.path = path};
    if (incr_input_open(&input, path, &error) != 0 ||
        !(reader.table = incr_table_open(&input, &error)))
        incr_fail("%s", error.message);
    refuse_report(&input);
    read_header(&reader);
    while (next_row(&reader)) {
        /* Tables that were joined repeat their header. */
        size_t places[COLUMN_COUNT];
        struct incr_table_shape shape;
        if (__builtin_popcount(find_columns(&reader.row, places, &shape)) == COLUMN_COUNT) {
            memcpy(reader.places, places, sizeof places);
            reader.shape = shape;
            continue;
        }
        if (incr_is_comment(&reader.row, reader.shape))
            continue;
        const char *device = name_in(&reader, DEVICE), *kernel = name_in(&reader, KERNEL);
        const double size = number_in(&reader, SIZE), seconds = number_in(&reader, SECONDS);
        incr_timings_add(timings, device, kernel, NULL,
                         (struct incr_measurement){.size = size, .seconds = seconds});
    }
    incr_table_close(reader.table);
    incr_input_close(&input);
}
