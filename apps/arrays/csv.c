/* Tables of numbers in text. One pass at opening finds the shape; reading converts the cells. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "apps/arrays/columns.h"
#include "apps/arrays/first_row.h"
#include "apps/arrays/layout.h"
#include "apps/arrays/number.h"

static const char NOT_A_NUMBER[] = "is not a number";

struct csv {
    struct incr_table *table;
    struct incr_layout layout;
    bool has_found_numbered_header;
    size_t next_row; /* of data, from 0 */

    /* Found by the first pass. */
    bool *filled;             /* for each column of the file: whether any row has a value there */
    bool first_column_counts; /* 0, 1, 2... or 1, 2, 3... */
    bool has_point;           /* in a chosen column */
    bool has_sure_decimal;    /* likewise: a point or comma that cannot set off thousands */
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
    while (status > 0 && row->line < csv->layout.data_line);
    csv->next_row += status > 0;
    return status;
}

/* Counts the cells equal to `name`, in another letter case only if there is no exact match. */
static size_t count_matches(const struct incr_table_row *row, const char *name, size_t *column)
{
    size_t exact = 0, loose = 0;
    for (size_t i = 0; i < row->width; i++) {
        if (strcmp(row->cells[i], name) == 0) {
            exact++;
            *column = i;
        } else if (exact == 0 && strcasecmp(row->cells[i], name) == 0) {
            loose++;
            *column = i;
        }
    }
    return exact ? exact : loose;
}

static int find_named_column(struct incr_array *array, const char *name, size_t *column,
                             struct incr_file_error *error)
{
    struct csv *csv = array->state;
    struct incr_table_row row;
    size_t matches = 0;
    int status;
    restart(csv);
    while ((status = incr_table_next_with_comments(csv->table, &row, error)) > 0 &&
           row.line < csv->layout.data_line) {
        const bool is_short = row.line == csv->layout.short_header_line;
        if (!is_short && row.line != csv->layout.header_line &&
            !incr_layout_fits(&csv->layout, row.width))
            continue;
        const size_t found = count_matches(&row, name, column);
        if (found > 0) {
            matches = found;
            *column += is_short;
        }
    }
    if (status < 0)
        return -1;
    if (matches != 1)
        return incr_file_fail(error, array->input.path,
                              "has %s column named \"%.60s\"; --columns also takes numbers",
                              matches ? "more than one" : "no", name);
    return 0;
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
    bool counts_from_0 = true, counts_from_1 = true;
    struct incr_table_row row;
    int status;
    restart(csv);
    while ((status = next_data_row(csv, &row, error)) > 0) {
        if (row.count < layout->min_columns || row.width > layout->columns)
            return incr_file_fail(
                error, array->input.path,
                "row %zu (line %zu) has %zu cell%s where other rows have %zu%s", csv->next_row,
                row.line, row.width, row.width == 1 ? "" : "s", layout->min_columns,
                csv->next_row == 1 ? "; if it is a title or header, start it with #" : "");
        note_cells(array, &row);
        const char *label = row.cells[0];
        size_t number = 0;
        const bool is_count = incr_scan_count(&label, &number) && *label == '\0';
        counts_from_0 &= is_count && number + 1 == csv->next_row;
        counts_from_1 &= is_count && number == csv->next_row;
    }
    csv->first_column_counts = counts_from_0 || counts_from_1;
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
    if (!csv->layout.header_line)
        return column == 0 && csv->layout.short_header_line && csv->first_column_counts;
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
        const bool lone_gap = array->shape.rows == 1 && column < csv->layout.min_columns;
        const bool has_name = *incr_table_cell(&header, column) != '\0';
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

/* Says whatever was left out, or was guessed, unless the user chose the columns. */
static void summarise(struct incr_array *array, size_t skipped_lines, bool chosen, bool has_labels)
{
    const struct csv *csv = array->state;
    const struct incr_layout *layout = &csv->layout;
    const bool has_gaps = !chosen && array->shape.columns + has_labels < layout->min_columns;
    char doubt[100] = "";
    if (!chosen && !has_labels && layout->short_header_line && layout->columns > 2)
        strcpy(doubt, "; the line above the data is one cell too short to be its header");
    else if (csv->has_found_numbered_header)
        snprintf(doubt, sizeof doubt,
                 "; line %zu is taken as the header (%s none reads it as data)",
                 layout->header_line, array->header_option);
    char remarks[200];
    snprintf(remarks, sizeof remarks, ", skipped %zu line%s%s%s%s", skipped_lines,
             skipped_lines == 1 ? "" : "s", has_gaps ? " and the empty columns" : "",
             has_labels ? " and column 1, which has no name (--columns 1- includes it)" : "",
             doubt);
    incr_array_summarise(array, remarks);
}

/* Any row with numbers in it is data at first. Unless the user has spoken, it gets a closer look.
 */
static int find_layout(struct incr_array *array, bool chosen, struct incr_file_error *error)
{
    struct csv *csv = array->state;
    struct incr_layout *layout = &csv->layout;
    const char *path = array->input.path, *option = array->header_option;
    const size_t given_line = array->header_line == INCR_NO_HEADER ? 0 : array->header_line;
    if (incr_find_layout(csv->table, path, given_line, layout, error) != 0)
        return -1;
    if (array->header_line)
        return 0;

    const size_t line = layout->data_line;
    enum incr_first_row verdict;
    if (incr_judge_first_row(csv->table, path, line, layout->header_line, &verdict, error) != 0)
        return -1;
    if (verdict == INCR_ROW_MAY_BE_HEADER || (verdict == INCR_ROW_IS_HEADER_OR_DAMAGED && chosen))
        return incr_file_fail(error, path,
                              "cannot tell whether line %zu is a header or data; give %s %zu if it "
                              "names the columns, or else %s none",
                              line, option, line, option);
    csv->has_found_numbered_header = verdict == INCR_ROW_IS_HEADER;
    return verdict == INCR_ROW_IS_HEADER ? incr_find_layout(csv->table, path, line, layout, error)
                                         : 0;
}

static int open_csv(struct incr_array *array, const char *columns, struct incr_file_error *error)
{
    struct csv *csv = array->state;
    csv->table = incr_table_open(&array->input, error);
    if (!csv->table || find_layout(array, columns != NULL, error) != 0)
        return -1;
    csv->filled = calloc(csv->layout.columns, sizeof *csv->filled);
    if (!csv->filled)
        return incr_file_fail(error, array->input.path, "out of memory");

    const struct incr_array_shape first_row = {1, csv->layout.columns, .dimensions = 2};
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
static const char *convert_cell(const struct csv *csv, const char *cell, double *value)
{
    if (*cell == '\0')
        return "is empty";
    if (!incr_text_to_number(cell, value))
        return NOT_A_NUMBER;
    if (!isfinite(*value))
        return "is not a finite number";
    /* Semicolons come from places where the comma is the decimal mark, and 1.234 is a thousand. */
    const bool has_semicolons = incr_table_separator(csv->table) == ';';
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

/* Text in the very first row may be meant as text. */
static int refuse_cell(const struct incr_array *array, const struct incr_table_row *row,
                       size_t column, const char *fault, struct incr_file_error *error)
{
    const struct csv *csv = array->state;
    const char *cell = incr_table_cell(row, column);
    const bool may_be_meant = csv->next_row == 1 && (fault == NOT_A_NUMBER || (!*cell && !column));
    char header[80] = "";
    if (may_be_meant && !csv->layout.header_line)
        snprintf(header, sizeof header, ", and %s %zu makes this line the header",
                 array->header_option, row->line);
    return incr_file_fail(error, array->input.path,
                          "row %zu (line %zu), column %zu: \"%.40s\" %s%s%s", csv->next_row,
                          row->line, column + 1, cell, fault,
                          may_be_meant ? "; --columns can leave a column out" : "", header);
}

static int convert_row(const struct incr_array *array, const struct incr_table_row *row,
                       const struct incr_rows *rows, struct incr_file_error *error)
{
    const struct csv *csv = array->state;
    for (size_t i = 0; i < array->shape.columns; i++) {
        const size_t column = incr_array_file_column(array, i);
        const char *cell = incr_table_cell(row, column);
        double value;
        const char *fault = convert_cell(csv, cell, &value);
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

static void close_csv(void *state)
{
    struct csv *csv = state;
    incr_table_close(csv->table);
    free(csv->filled);
}

const struct incr_reader incr_csv_reader = {sizeof(struct csv), open_csv, read_csv, close_csv};
