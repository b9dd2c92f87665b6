/* Tables of numbers in text. One pass at opening finds the shape; reading converts the cells. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "apps/arrays/columns.h"
#include "apps/arrays/layout.h"
#include "apps/arrays/number.h"

static const char NOT_A_NUMBER[] = "is not a number";

struct csv {
    struct incr_table *table;
    struct incr_layout layout;
    size_t next_row; /* of data, from 0 */

    /* Found by the first pass. */
    bool *filled;          /* for each column of the file: whether any row has a value there */
    bool has_point;        /* in a chosen column */
    bool has_sure_decimal; /* likewise: a point or comma that cannot set off thousands */
};

static void restart(struct csv *csv)
{
    incr_table_rewind(csv->table);
    csv->next_row = 0;
}

static int next_data_row(struct csv *csv, struct incr_table_row *row, struct incr_file_error *error)
{
    int status;
    do
        status = incr_table_next(csv->table, row, error);
    while (status > 0 &&
           (row->line < csv->layout.data_line || incr_is_comment(row, csv->layout.shape)));
    csv->next_row += status > 0;
    return status;
}

/* The next line above the data that has a cell for each column, if need be in a comment, where
 * NumPy and gnuplot keep the names. Gives the column of its first cell, which loses its mark. */
static bool next_names(struct csv *csv, struct incr_table_row *row, size_t *first_column)
{
    const struct incr_layout *layout = &csv->layout;
    struct incr_file_error found_again_later;
    while (incr_table_next(csv->table, row, &found_again_later) > 0 &&
           row->line < layout->data_line) {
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
static int find_named_column(struct incr_array *array, const char *name, size_t *column,
                             struct incr_file_error *error)
{
    struct incr_table_row row;
    size_t matches = 0, first_column;
    const char *bare = *incr_skip_mark(name) ? incr_skip_mark(name) : name;
    restart(array->state);
    while (next_names(array->state, &row, &first_column)) {
        size_t exact = 0, loose = 0;
        for (size_t i = 0; i < row.width; i++) {
            const char *wanted = i == 0 && row.mark ? bare : name;
            const bool is_exact = strcmp(row.cells[i], wanted) == 0;
            if (is_exact || (!exact && strcasecmp(row.cells[i], wanted) == 0)) {
                *column = first_column + i;
                exact += is_exact;
                loose++;
                matches = exact ? exact : loose;
            }
        }
    }
    if (matches != 1)
        return incr_file_fail(error, array->input.path,
                              "has %s column named \"%.60s\"; --columns also takes numbers",
                              matches ? "more than one" : "no", name);
    return 0;
}

static const char *chosen_columns(struct incr_array *array)
{
    const struct incr_selection *selection = &array->selection;
    const char *list = selection->columns;
    struct incr_table_row row;
    size_t first_column;
    restart(array->state);
    while (!selection->columns && selection->choose &&
           next_names(array->state, &row, &first_column)) {
        const char *choice = selection->choose(selection->context, row.cells, row.width, row.mark);
        list = choice ? choice : list;
    }
    return list;
}

static void note_cells(const struct incr_array *array, const struct incr_table_row *row)
{
    struct csv *csv = array->state;
    for (size_t i = 0; i < array->shape.columns; i++) {
        const size_t column = incr_array_file_column(array, i);
        const char *cell = incr_table_cell(row, column);
        const char *mark = strpbrk(cell, ".,");
        csv->filled[column] |= *cell != '\0';
        csv->has_point |= mark && *mark == '.';
        csv->has_sure_decimal |= mark && !incr_mark_is_ambiguous(cell, *mark);
    }
}

static int survey_rows(struct incr_array *array, struct incr_file_error *error)
{
    struct csv *csv = array->state;
    const struct incr_layout *layout = &csv->layout;
    struct incr_table_row row;
    size_t total_line = 0;
    int status;
    restart(csv);
    while ((status = next_data_row(csv, &row, error)) > 0) {
        if (row.count < layout->shape.width || row.width > layout->shape.cells)
            return incr_file_fail(
                error, array->input.path,
                "row %zu (line %zu) has %zu cell%s where other rows have %zu%s", csv->next_row,
                row.line, row.width, row.width == 1 ? "" : "s", layout->shape.width,
                csv->next_row == 1 ? "; if it is a title or header, start it with \"# \"" : "");
        note_cells(array, &row);
        const char *label = row.cells[0];
        total_line = !strcasecmp(label, "total") || !strcasecmp(label, "sum") ||
                             !strcasecmp(label, "grand total")
                         ? row.line
                         : 0;
    }
    if (status == 0 && total_line)
        return incr_file_fail(
            error, array->input.path,
            "line %zu looks like a row of totals; remove it, or rename it if it is data",
            total_line);
    array->shape.rows = csv->next_row;
    return status;
}

/* Gives an empty row where there is no header. */
static int read_header(struct csv *csv, struct incr_table_row *header,
                       struct incr_file_error *error)
{
    *header = (struct incr_table_row){0};
    restart(csv);
    int status = 1;
    while (status > 0 && header->line < csv->layout.header_line)
        status = incr_table_next(csv->table, header, error);
    return status < 0 ? -1 : 0;
}

static bool is_unnamed(const struct csv *csv, const struct incr_table_row *header, size_t column)
{
    if (!csv->layout.header_line || csv->layout.header_is_short)
        return column == 0 && csv->layout.header_is_short;
    /* The second is what pandas calls the first after reading its own file back. */
    const char *name = incr_table_cell(header, column);
    return *name == '\0' || strcmp(name, "Unnamed: 0") == 0;
}

/* Without --columns: all but the empty columns and a first one of row labels. */
static int pick_data_columns(struct incr_array *array, bool *has_labels,
                             struct incr_file_error *error)
{
    struct csv *csv = array->state;
    struct incr_table_row header;
    if (read_header(csv, &header, error) != 0)
        return -1;
    array->picks = calloc(array->file_columns, sizeof *array->picks);
    if (!array->picks)
        return incr_file_fail(error, array->input.path, "out of memory");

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
            *has_labels = true;
        else
            return incr_file_fail(error, array->input.path,
                                  "column %zu has no name in the header on line %zu; name it, or "
                                  "say which columns are data with --columns",
                                  column + 1, header.line);
    }
    if (array->shape.columns == 0)
        return incr_file_fail(error, array->input.path, "has row labels but no column of data");
    return 0;
}

/* Says whatever was left out. */
static void summarise(struct incr_array *array, size_t skipped_lines, bool chosen, bool has_labels)
{
    const struct csv *csv = array->state;
    const bool has_gaps = !chosen && array->shape.columns + has_labels < csv->layout.shape.width;
    char remarks[200];
    snprintf(remarks, sizeof remarks, ", skipped %zu line%s%s%s", skipped_lines,
             skipped_lines == 1 ? "" : "s", has_gaps ? " and the empty columns" : "",
             has_labels ? " and column 1, which has no name (--columns 1- includes it)" : "");
    incr_array_summarise(array, remarks);
}

static int open_csv(struct incr_array *array, struct incr_file_error *error)
{
    struct csv *csv = array->state;
    csv->table = incr_table_open(&array->input, error);
    if (!csv->table || incr_find_layout(csv->table, array, &csv->layout, error) != 0)
        return -1;
    const char *columns = chosen_columns(array);
    csv->filled = calloc(csv->layout.shape.cells, sizeof *csv->filled);
    if (!csv->filled)
        return incr_file_fail(error, array->input.path, "out of memory");

    const struct incr_array_shape first_row = {1, csv->layout.shape.cells, .dimensions = 2};
    if (incr_array_set_shape(array, first_row, error) != 0 ||
        incr_pick_columns(array, columns, find_named_column, error) != 0 ||
        survey_rows(array, error) != 0)
        return -1;
    const size_t skipped_lines = array->input.line_number - array->shape.rows;
    bool has_labels = false;
    if (!columns && pick_data_columns(array, &has_labels, error) != 0)
        return -1;

    summarise(array, skipped_lines, columns != NULL, has_labels);
    restart(csv);
    return 0;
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

static int refuse_cell(const struct incr_array *array, const struct incr_table_row *row,
                       size_t column, const char *fault, struct incr_file_error *error)
{
    const struct csv *csv = array->state;
    const char *cell = incr_table_cell(row, column);
    const bool is_text = fault == NOT_A_NUMBER || !*cell;
    char advice[200] = "";
    if (is_text && row->mark && column == 0)
        strcpy(advice, "; a line with the table's shape is a row, even after a comment's mark");
    else if (is_text && csv->next_row == 1)
        snprintf(advice, sizeof advice,
                 "; --columns can leave a column out, and %s LINE skips what is above the data",
                 array->selection.header_option);
    return incr_file_fail(error, array->input.path,
                          "row %zu (line %zu), column %zu: \"%.40s\" %s%s", csv->next_row,
                          row->line, column + 1, cell, fault, advice);
}

static int convert_row(const struct incr_array *array, const struct incr_table_row *row,
                       const struct incr_rows *rows, struct incr_file_error *error)
{
    const struct csv *csv = array->state;
    for (size_t i = 0; i < array->shape.columns; i++) {
        const size_t column = incr_array_file_column(array, i);
        const char *cell = incr_table_cell(row, column);
        double value;
        const char *fault = convert_cell(csv, cell, row->separator, &value);
        if (!fault && !incr_rows_store(rows, csv->next_row - 1, i, value))
            fault = "is too large for single precision";
        if (fault)
            return refuse_cell(array, row, column, fault, error);
    }
    return 0;
}

static int read_csv(struct incr_array *array, const struct incr_rows *rows,
                    struct incr_file_error *error)
{
    struct csv *csv = array->state;
    if (rows->first < csv->next_row)
        restart(csv);
    while (csv->next_row < rows->first + rows->count) {
        struct incr_table_row row;
        const int status = next_data_row(csv, &row, error);
        if (status == 0)
            return incr_file_fail(error, array->input.path, "became shorter while it was read");
        if (status < 0 || (csv->next_row > rows->first && convert_row(array, &row, rows, error)))
            return -1;
    }
    return 0;
}

const char *incr_array_row_label(struct incr_array *array, size_t row)
{
    struct csv *csv = array->state;
    if (array->reader != &incr_csv_reader || incr_array_file_column(array, 0) == 0)
        return "";
    struct incr_table_row found;
    struct incr_file_error found_again_later;
    for (restart(csv); next_data_row(csv, &found, &found_again_later) > 0;)
        if (csv->next_row > row)
            return found.cells[0];
    return "";
}

static void close_csv(void *state)
{
    struct csv *csv = state;
    incr_table_close(csv->table);
    free(csv->filled);
}

const struct incr_reader incr_csv_reader = {sizeof(struct csv), open_csv, read_csv, close_csv};
