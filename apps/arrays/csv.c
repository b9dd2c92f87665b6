/* Tables of numbers in text. One pass at opening finds the shape; reading converts the cells. */
#include "apps/arrays/layout.h"
#include "apps/arrays/number.h"

#include <string.h>
#include <strings.h>

static const char NOT_A_NUMBER[] = "is not a number";

struct csv {
    struct incr_layout layout;
    size_t next_row; /* of data, from 0 */

    /* Found by the first pass. */
    bool *filled;          /* for each column of the file: whether any row has a value there */
    bool has_point;        /* in a chosen column */
    bool has_sure_decimal; /* likewise: a point or comma that cannot set off thousands */
};

static struct csv *restart(struct incr_array *array)
{
    struct csv *csv = array->state;
    incr_input_rewind(&array->input);
    csv->next_row = 0;
    return csv;
}

static bool next_data_row(struct incr_array *array)
{
    struct csv *csv = array->state;
    const struct incr_table_row *row = &array->table.row;
    while (incr_table_next(&array->table))
        if (row->line >= csv->layout.data_line && !incr_is_comment(row, csv->layout.shape))
            return ++csv->next_row;
    return false;
}

/* The next line above the data that has a cell for each column, if need be in a comment, where
 * NumPy and gnuplot keep the names. Gives the column of its first cell, which loses its mark. */
static bool next_names(struct incr_array *array, struct incr_table_row *row, size_t *first_column)
{
    const struct incr_layout *layout = &((struct csv *)array->state)->layout;
    while (incr_table_next(&array->table) && array->table.row.line < layout->data_line) {
        *row = array->table.row;
        const char *first = incr_skip_mark(row->cells[0]);
        if (row->mark && *first) {
            row->cells[0] = first;
        } else if (row->mark && (row->separator == ' ' || row->width > layout->shape.cells)) {
            row->cells++;
            row->width--;
        }
        *first_column = row->line == layout->header_line && layout->header_is_short;
        if (row->line == layout->header_line || incr_row_fits(row->width, layout->shape))
            return true;
    }
    return false;
}

/* Another letter case matches only if no name matches exactly. */
static size_t find_named_column(struct incr_array *array, const char *name)
{
    struct incr_table_row row;
    size_t matches = 0, column = 0, first_column;
    const char *bare = *incr_skip_mark(name) ? incr_skip_mark(name) : name;
    restart(array);
    while (next_names(array, &row, &first_column)) {
        size_t exact = 0, loose = 0;
        for (size_t i = 0; i < row.width; i++) {
            const char *wanted = i == 0 && row.mark ? bare : name;
            const bool is_exact = strcmp(row.cells[i], wanted) == 0;
            if (is_exact || (!exact && strcasecmp(row.cells[i], wanted) == 0)) {
                column = first_column + i;
                exact += is_exact;
                loose++;
                matches = exact ? exact : loose;
            }
        }
    }
    if (matches != 1)
        incr_input_fail(&array->input,
                        "has %s column named \"%.60s\"; --columns also takes numbers",
                        matches ? "more than one" : "no", name);
    return column;
}

static const char *chosen_columns(struct incr_array *array)
{
    const struct incr_selection *selection = &array->selection;
    const char *list = selection->columns;
    struct incr_table_row row;
    size_t first_column;
    restart(array);
    while (!selection->columns && selection->choose && next_names(array, &row, &first_column)) {
        const char *choice = selection->choose(selection->context, row.cells, row.width, row.mark);
        list = choice ? choice : list;
    }
    return list;
}

static void survey_rows(struct incr_array *array)
{
    struct csv *csv = restart(array);
    const struct incr_table_shape shape = csv->layout.shape;
    const struct incr_table_row *row = &array->table.row;
    bool is_total = false;
    while (next_data_row(array)) {
        if (row->count < shape.width || row->width > shape.cells)
            incr_input_fail(
                &array->input, "row %zu (line %zu) has %zu cell%s where other rows have %zu%s",
                csv->next_row, row->line, row->width, row->width == 1 ? "" : "s", shape.width,
                csv->next_row == 1 ? "; if it is a title or header, start it with \"# \"" : "");
        for (size_t i = 0; i < array->shape.columns; i++) {
            const size_t column = incr_array_file_column(array, i);
            const char *cell = incr_table_cell(row, column), *mark = strpbrk(cell, ".,");
            csv->filled[column] |= *cell != '\0';
            csv->has_point |= mark && *mark == '.';
            csv->has_sure_decimal |= mark && !incr_mark_is_ambiguous(cell, *mark);
        }
        is_total = !strcasecmp(*row->cells, "total") || !strcasecmp(*row->cells, "sum") ||
                   !strcasecmp(*row->cells, "grand total");
    }
    if (is_total)
        incr_input_fail(&array->input, "its last row looks like totals; remove it, or rename it");
    array->shape.rows = csv->next_row;
}

static bool is_unnamed(const struct csv *csv, const struct incr_table_row *header, size_t column)
{
    if (!csv->layout.header_line || csv->layout.header_is_short)
        return column == 0 && csv->layout.header_is_short;
    /* The second is what pandas calls the first after reading its own file back. */
    const char *name = incr_table_cell(header, column);
    return *name == '\0' || strcmp(name, "Unnamed: 0") == 0;
}

/* Without --columns: all but the empty columns and a first one of row labels. Returns whether there
 * are such labels. */
static bool pick_data_columns(struct incr_array *array)
{
    struct csv *csv = restart(array);
    struct incr_table_row header = {0};
    while (header.line < csv->layout.header_line && incr_table_next(&array->table))
        header = array->table.row;
    bool has_labels = false;
    array->picks = incr_input_allocate(&array->input, array->file_columns, sizeof *array->picks);
    array->shape.columns = 0;
    for (size_t column = 0; column < array->file_columns; column++) {
        const bool unnamed = is_unnamed(csv, &header, column);
        /* In a lone row, a gap is more likely a missing value than a spacer. */
        const bool lone_gap = array->shape.rows == 1 && column < csv->layout.shape.width;
        const bool has_name =
            csv->layout.header_is_short || *incr_table_cell(&header, column) != '\0';
        if (!csv->filled[column] && !lone_gap && !has_name)
            continue;
        if (!unnamed)
            array->picks[array->shape.columns++] = column;
        else if (column == 0)
            has_labels = true;
        else
            incr_input_fail(&array->input,
                            "column %zu has no name in the header on line %zu; name it, or "
                            "say which columns are data with --columns",
                            column + 1, header.line);
    }
    if (array->shape.columns == 0)
        incr_input_fail(&array->input, "has row labels but no column of data");
    return has_labels;
}

/* Returns NULL, or what is wrong with the cell. */
static const char *convert_cell(const struct csv *csv, const char *cell, char separator,
                                double *value)
{
    if (*cell == '\0')
        return "is empty";
    if (!incr_text_to_number(cell, value))
        return incr_is_spreadsheet_error(cell) ? "is a spreadsheet's error" : NOT_A_NUMBER;
    if (!isfinite(*value))
        return "is not a finite number";
    /* Semicolons come from places where the comma is the decimal mark, and 1.234 is a thousand. */
    const bool has_semicolons = separator == ';';
    if (has_semicolons && !csv->has_sure_decimal && strchr(cell, '.'))
        return "may have a decimal point or a thousands separator; write decimals with a comma, "
               "and thousands with nothing";
    if (!strchr(cell, ','))
        return NULL;
    if (csv->has_point)
        return "has a comma where other cells have a point; remove the thousands separators";
    if (!csv->has_sure_decimal && !has_semicolons)
        return "may have a decimal comma or a thousands separator; save it without either";
    return NULL;
}

static _Noreturn void refuse_cell(const struct incr_array *array, size_t column, const char *fault)
{
    const struct csv *csv = array->state;
    const struct incr_table_row *row = &array->table.row;
    const char *cell = incr_table_cell(row, column);
    const bool is_text = fault == NOT_A_NUMBER || !*cell;
    char advice[200] = "";
    if (is_text && row->mark && column == 0)
        strcpy(advice, "; a line with the table's shape is a row, even after a comment's mark");
    else if (is_text && csv->next_row == 1)
        snprintf(advice, sizeof advice,
                 "; --columns can leave a column out, and %s LINE skips what is above the data",
                 array->selection.header_option);
    incr_input_fail(&array->input, "row %zu (line %zu), column %zu: \"%.40s\" %s%s", csv->next_row,
                    row->line, column + 1, cell, fault, advice);
}

static void read_csv(struct incr_array *array, const struct incr_rows *rows)
{
    const struct csv *csv = array->state;
    const struct incr_table_row *row = &array->table.row;
    if (rows->first < csv->next_row)
        restart(array);
    while (csv->next_row < rows->first + rows->count) {
        if (!next_data_row(array))
            incr_input_fail(&array->input, "became shorter while it was read");
        for (size_t i = 0; csv->next_row > rows->first && i < array->shape.columns; i++) {
            const size_t column = incr_array_file_column(array, i);
            double value;
            const char *fault =
                convert_cell(csv, incr_table_cell(row, column), row->separator, &value);
            if (fault || !incr_rows_store(rows, csv->next_row - 1, i, value))
                refuse_cell(array, column, fault ? fault : "is too large for single precision");
        }
    }
}

void incr_open_csv(struct incr_array *array)
{
    struct csv *csv = array->state = incr_input_allocate(&array->input, 1, sizeof *csv);
    incr_table_open(&array->table, &array->input);
    csv->layout = incr_find_layout(array);
    const struct incr_table_shape shape = csv->layout.shape;
    const char *columns = chosen_columns(array);
    csv->filled = incr_input_allocate(&array->input, shape.cells, sizeof *csv->filled);
    incr_array_set_shape(array, (struct incr_array_shape){1, shape.cells, .dimensions = 2});
    incr_pick_columns(array, columns, find_named_column);
    survey_rows(array);
    const size_t skipped = array->input.line_number - array->shape.rows;
    const bool has_labels = !columns && pick_data_columns(array);
    const bool has_gaps = !columns && array->shape.columns + has_labels < shape.width;
    incr_array_summarise(array, ", skipped %zu line%s%s%s", skipped, skipped == 1 ? "" : "s",
                         has_gaps ? " and the empty columns" : "",
                         has_labels ? " and column 1, which has no name (--columns 1- includes it)"
                                    : "");
    restart(array);
    array->read = read_csv;
}

const char *incr_array_row_label(struct incr_array *array, size_t row)
{
    if (array->read != read_csv || incr_array_file_column(array, 0) == 0)
        return "";
    for (const struct csv *csv = restart(array); next_data_row(array);)
        if (csv->next_row > row)
            return array->table.row.cells[0];
    return "";
}
