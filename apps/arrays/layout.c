#include "apps/arrays/layout.h"

#include "apps/arrays/number.h"

enum {
    MAX_SAMPLE_ROWS = 1000,
    /* Enough rows with numbers in them to outweigh those of the notes above a table. */
    NUMERIC_SAMPLE_ROWS = 100
};

struct row_facts {
    size_t line, count, width;
    size_t filled, numbers, near_numbers; /* counts of cells; each number is also a near number */
    bool starts_with_number;
};

struct sample {
    struct row_facts rows[MAX_SAMPLE_ROWS];
    size_t count;
};

/* pandas heads a frame that has no names with ",0,1,2". */
static bool is_numbered_header(const struct incr_table_row *row)
{
    for (size_t i = 1; i < row->width; i++) {
        const char *cell = row->cells[i];
        size_t number;
        if (!incr_scan_count(&cell, &number) || *cell != '\0' || number != i - 1)
            return false;
    }
    return row->cells[0][0] == '\0';
}

static struct row_facts examine_row(const struct incr_table_row *row, bool all_names)
{
    struct row_facts facts = {.line = row->line, .count = row->count, .width = row->width};
    for (size_t i = 0; i < row->width; i++) {
        if (row->cells[i][0] == '\0')
            continue;
        double value;
        const bool is_number = !all_names && incr_text_to_number(row->cells[i], &value);
        if (facts.filled++ == 0)
            facts.starts_with_number = is_number;
        facts.numbers += is_number;
        facts.near_numbers += is_number || (!all_names && incr_resembles_number(row->cells[i]));
    }
    return facts;
}

static int take_sample(struct incr_table *table, size_t names_line, struct sample *sample,
                       struct incr_file_error *error)
{
    int status = 0;
    size_t numeric_rows = 0;
    struct incr_table_row row;
    sample->count = 0;
    while (sample->count < MAX_SAMPLE_ROWS && numeric_rows < NUMERIC_SAMPLE_ROWS &&
           (status = incr_table_next(table, &row, error)) > 0) {
        if (row.line < names_line)
            continue;
        const struct row_facts facts = examine_row(
            &row, row.line == names_line || (numeric_rows == 0 && is_numbered_header(&row)));
        numeric_rows += facts.numbers > 0;
        sample->rows[sample->count++] = facts;
    }
    incr_table_rewind(table);
    return status < 0 ? -1 : 0;
}

/* The table is as wide as the rows that hold most of the numbers. */
static void find_columns(const struct sample *sample, struct incr_layout *layout)
{
    size_t most_numbers = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t numbers = 0, width = 0;
        for (size_t j = 0; j < sample->count; j++) {
            const struct row_facts *row = &sample->rows[j];
            if (row->count != sample->rows[i].count || row->near_numbers == 0)
                continue;
            numbers += row->near_numbers;
            width = row->width > width ? row->width : width;
        }
        if (numbers > most_numbers) {
            most_numbers = numbers;
            layout->columns = sample->rows[i].count;
            layout->min_columns = width;
        }
    }
}

bool incr_layout_fits(const struct incr_layout *layout, size_t width)
{
    return width >= layout->min_columns && width <= layout->columns;
}

/* Errs towards data: a title taken for data is an error that the user sees, while damaged data
 * taken for a title would be lost in silence. */
static bool is_data(const struct row_facts *row, const struct incr_layout *layout)
{
    if (row->starts_with_number || row->near_numbers == row->filled)
        return true;
    if (incr_layout_fits(layout, row->width) || (row->count == layout->columns && row->width > 2))
        return row->numbers > 0;
    return 2 * row->numbers > row->filled;
}

/* A spreadsheet pads a title with separators, so one filled cell at the left is no header. */
static bool is_header(const struct row_facts *row, const struct incr_layout *layout)
{
    return !is_data(row, layout) && incr_layout_fits(layout, row->width) &&
           (row->filled > 1 || layout->min_columns <= 2);
}

static size_t find_first_data_row(const struct sample *sample, const struct incr_layout *layout)
{
    /* Notes such as "Samples,100" may stand above a header. */
    size_t first = 0;
    while (first < sample->count && !sample->rows[first].starts_with_number)
        first++;
    if (first > 0 && first < sample->count && is_header(&sample->rows[first - 1], layout))
        return first;

    first = 0;
    while (first < sample->count && !is_data(&sample->rows[first], layout))
        first++;
    return first;
}

/* Of several header rows (groups, names, units), the fullest holds the names. */
static void find_header(const struct sample *sample, size_t first_data_row,
                        struct incr_layout *layout)
{
    size_t most_filled = 0;
    for (size_t i = 0; i < first_data_row; i++) {
        const struct row_facts *row = &sample->rows[i];
        if (is_header(row, layout) && row->filled >= most_filled) {
            most_filled = row->filled;
            layout->header_line = row->line;
        }
    }
    if (layout->header_line || first_data_row == 0)
        return;

    const struct row_facts *above = &sample->rows[first_data_row - 1];
    if (above->line + 1 != layout->data_line)
        return;
    if (above->count == layout->columns && above->filled > 1)
        layout->header_line = above->line; /* its last cells are empty */
    else if (above->count + 1 == layout->columns)
        layout->short_header_line = above->line;
}

int incr_find_layout(struct incr_table *table, const char *path, size_t names_line,
                     struct incr_layout *layout, struct incr_file_error *error)
{
    struct sample sample;
    if (take_sample(table, names_line, &sample, error) != 0)
        return -1;
    *layout = (struct incr_layout){0};
    find_columns(&sample, layout);
    const size_t first = find_first_data_row(&sample, layout);
    if (first == sample.count)
        return incr_file_fail(error, path, "has no row of numbers%s%s",
                              names_line ? " below its header" : "",
                              sample.count == MAX_SAMPLE_ROWS ? " among its first 1000" : "");
    layout->data_line = sample.rows[first].line;
    find_header(&sample, first, layout);
    return 0;
}
