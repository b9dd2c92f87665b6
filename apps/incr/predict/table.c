/* Reads a table with the columns device, kernel, size and seconds. */
#include "apps/arrays/table.h"
#include "apps/arrays/number.h"
#include "apps/incr/predict/timings.h"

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
    struct incr_input input;
    struct incr_table table;
    size_t places[COLUMN_COUNT];
    struct incr_table_shape shape; /* the header's */
};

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
    while (incr_table_next(&reader->table)) {
        const unsigned found = find_columns(&reader->table.row, reader->places, &reader->shape);
        if (__builtin_popcount(found) == COLUMN_COUNT)
            return;
        if (__builtin_popcount(found) > __builtin_popcount(most))
            most = found;
    }
    incr_input_fail(
        &reader->input,
        "no column is named '%s': the table needs the header device,kernel,size,seconds",
        column_names[__builtin_ctz(~most)]);
}

static const char *cell_in(const struct reader *reader, enum column column)
{
    const char *cell = incr_table_cell(&reader->table.row, reader->places[column]);
    if (!*cell)
        incr_input_fail(&reader->input, "line %zu has no %s", reader->table.row.line,
                        column_names[column]);
    return cell;
}

static const char *name_in(const struct reader *reader, enum column column)
{
    json_t *string = json_string(cell_in(reader, column));
    if (!string)
        incr_input_fail(&reader->input,
                        "line %zu: the %s is not UTF-8: save the file in that encoding",
                        reader->table.row.line, column_names[column]);
    json_decref(string);
    return cell_in(reader, column);
}

/* Where commas do not separate cells, one is the decimal mark of a time, and a point may set off
 * the thousands of a size. */
static bool is_ambiguous(const struct reader *reader, enum column column, const char *cell)
{
    const char separator = reader->table.row.separator;
    if (incr_mark_is_ambiguous(cell, ','))
        return column == SIZE || separator == ',';
    return incr_mark_is_ambiguous(cell, '.') && column == SIZE &&
           (separator == ';' || separator == '\t');
}

/* Unquoted, 1,5 and 1,024 each become two cells, and make the row longer than the header. */
static bool may_be_split(const struct reader *reader, enum column column, const char *cell)
{
    const char *next = incr_table_cell(&reader->table.row, reader->places[column] + 1);
    return reader->table.row.separator == ',' && reader->table.row.width > reader->shape.cells &&
           !strchr(cell, '.') && isdigit((unsigned char)*next) && !strchr(next, '.');
}

static double number_in(const struct reader *reader, enum column column)
{
    const char *cell = cell_in(reader, column);
    double value = 0;
    if (!incr_text_to_number(cell, &value) || !isfinite(value) || value <= 0)
        incr_input_fail(&reader->input, "line %zu: %s must be a number above 0, not '%s'",
                        reader->table.row.line, column_names[column], cell);
    if (may_be_split(reader, column, cell))
        incr_input_fail(&reader->input,
                        "line %zu has more cells than the header, as if a number were cut at a "
                        "comma: write numbers without commas, or name every column",
                        reader->table.row.line);
    if (is_ambiguous(reader, column, cell))
        incr_input_fail(&reader->input,
                        "line %zu: the mark in '%s' could set off decimals or thousands: write the "
                        "number without it",
                        reader->table.row.line, cell);
    return value;
}

void incr_timings_add_table(struct incr_timings *timings, const char *path)
{
    struct reader reader;
    incr_input_open(&reader.input, path);
    /* Only a regular file can be looked at before it is read, so a piped report ends up here. */
    if (incr_input_next_line(&reader.input) && reader.input.line[0] == '{')
        incr_input_fail(&reader.input,
                        "is JSON, not a table: give a report as a plain file, not through a pipe");
    incr_input_rewind(&reader.input);
    incr_table_open(&reader.table, &reader.input);
    read_header(&reader);
    while (incr_table_next(&reader.table)) {
        /* Tables that were joined repeat their header. */
        size_t places[COLUMN_COUNT];
        struct incr_table_shape shape;
        if (__builtin_popcount(find_columns(&reader.table.row, places, &shape)) == COLUMN_COUNT) {
            memcpy(reader.places, places, sizeof places);
            reader.shape = shape;
            continue;
        }
        if (incr_is_comment(&reader.table.row, reader.shape))
            continue;
        const char *device = name_in(&reader, DEVICE), *kernel = name_in(&reader, KERNEL);
        const double size = number_in(&reader, SIZE), seconds = number_in(&reader, SECONDS);
        incr_timings_add(timings, device, kernel, NULL,
                         (struct incr_measurement){.size = size, .seconds = seconds});
    }
    incr_table_close(&reader.table);
    incr_input_close(&reader.input);
}
