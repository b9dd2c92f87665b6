#include "apps/arrays/table.h"

#include <csv.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "apps/arrays/number.h"

struct incr_table {
    struct incr_input *input;
    struct csv_parser parser;
    char separator;

    /* The row being split: `count` strings, one after the other, in `text`. */
    char *text;
    size_t text_bytes, text_capacity;
    const char **cells;
    size_t count, cells_capacity;
    bool row_ended, out_of_memory;
};

static void add_cell(void *bytes, size_t length, void *data)
{
    struct incr_table *table = data;
    if (!bytes && table->separator == ' ')
        return; /* a run of spaces is one separator */

    const char *cell = bytes ? bytes : "";
    for (; length > 0 && isblank((unsigned char)cell[0]); length--)
        cell++;
    while (length > 0 && isblank((unsigned char)cell[length - 1]))
        length--;

    const size_t needed = table->text_bytes + length + 1;
    if (needed > table->text_capacity) {
        char *text = realloc(table->text, 2 * needed);
        if (!text) {
            table->out_of_memory = true;
            return;
        }
        table->text = text;
        table->text_capacity = 2 * needed;
    }
    memcpy(table->text + table->text_bytes, cell, length);
    table->text[needed - 1] = '\0';
    table->text_bytes = needed;
    table->count++;
}

static void end_row(int terminator, void *data)
{
    (void)terminator;
    struct incr_table *table = data;
    table->row_ended = true;
}

static void split_line(struct incr_table *table, const char *line)
{
    const size_t bytes = strlen(line);
    if (csv_parse(&table->parser, line, bytes, add_cell, end_row, table) != bytes ||
        csv_parse(&table->parser, "\n", 1, add_cell, end_row, table) != 1)
        table->out_of_memory = true;
}

/* Splits the row that begins on the present line, and goes on over line ends inside quotes. */
static int split_row(struct incr_table *table, const struct incr_table_row *row,
                     struct incr_file_error *error)
{
    struct incr_input *input = table->input;
    table->text_bytes = table->count = 0;
    table->row_ended = false;
    split_line(table, input->line);
    /* A stray quote in a comment would swallow the lines below it. */
    if (!table->row_ended && row->mark == INCR_MARK_APART)
        csv_fini(&table->parser, add_cell, end_row, table);
    for (size_t bytes = 0; !table->row_ended && !table->out_of_memory;) {
        const int status = incr_input_next_line(input, error);
        if (status < 0)
            return -1;
        bytes += input->line_bytes + 1;
        if (status == 0 || bytes > INCR_MAX_LINE_BYTES)
            return incr_file_fail(error, input->path, "the quote on line %zu is never closed",
                                  row->line);
        split_line(table, input->line);
    }
    return table->out_of_memory ? incr_file_fail(error, input->path, "out of memory") : 0;
}

/* Whether a cell of several lines has a number beside a separator, as swallowed rows would. */
static bool holds_rows(const char *cell, char separator)
{
    const char ends[] = {separator, '\n', '"', '\0'};
    if (!strchr(cell, '\n'))
        return false;
    for (const char *piece = cell;; piece++) {
        char text[64];
        double value;
        const size_t length = strcspn(piece, ends);
        snprintf(text, sizeof text, "%.*s", (int)length, piece);
        if (((piece > cell && piece[-1] == separator) || piece[length] == separator) &&
            incr_text_to_number(text, &value))
            return true;
        piece += length;
        if (!*piece)
            return false;
    }
}

static int list_cells(struct incr_table *table, struct incr_table_row *row,
                      struct incr_file_error *error)
{
    if (table->count > table->cells_capacity) {
        free((void *)table->cells);
        table->cells = (const char **)calloc(table->count, sizeof *table->cells);
        table->cells_capacity = table->cells ? table->count : 0;
        if (!table->cells)
            return incr_file_fail(error, table->input->path, "out of memory");
    }
    row->cells = table->cells;
    row->count = table->count;
    row->width = 0;
    const char *cell = table->text;
    for (size_t i = 0; i < table->count; i++, cell += strlen(cell) + 1) {
        table->cells[i] = cell;
        if (*cell)
            row->width = i + 1;
        if (table->input->line_number > row->line && holds_rows(cell, table->separator))
            return incr_file_fail(error, table->input->path,
                                  "the quote on line %zu is not closed until line %zu, and would "
                                  "swallow rows; close it or remove it",
                                  row->line, table->input->line_number);
    }
    return 0;
}

int incr_table_next(struct incr_table *table, struct incr_table_row *row,
                    struct incr_file_error *error)
{
    struct incr_input *input = table->input;
    int status;
    while ((status = incr_input_next_line(input, error)) > 0) {
        const bool is_quoted = input->line[0] == '"';
        *row = (struct incr_table_row){.line = input->line_number,
                                       .mark = incr_mark_of(input->line),
                                       .has_quoted_label =
                                           is_quoted && input->line[input->line_bytes - 1] != '"',
                                       .separator = table->separator};
        if (split_row(table, row, error) != 0 || list_cells(table, row, error) != 0)
            return -1;
        if (is_quoted && row->count == 1)
            row->width = 1; /* "" is how pandas writes a missing value in a lone column */
        if (row->width > 0)
            return 1;
    }
    return status;
}

bool incr_is_comment(const struct incr_table_row *row, struct incr_table_shape shape)
{
    if (!row->mark)
        return false;
    size_t numbers = 0;
    double value;
    for (size_t i = 0; i < row->width; i++)
        numbers += incr_text_to_number(i ? row->cells[i] : incr_skip_mark(*row->cells), &value);
    const bool fits = row->count == shape.cells || incr_row_fits(row->width, shape);
    /* Blanks divide any sentence into cells. Other separators beside numbers show a row. */
    const bool by_blanks = row->separator == ' ';
    if (row->mark == INCR_MARK_JOINED)
        return !fits && (by_blanks || row->count == 1 || !numbers);
    return !fits || !numbers || (by_blanks && numbers + 1 < row->width);
}

struct incr_table *incr_table_open(struct incr_input *input, struct incr_file_error *error)
{
    const int separator = incr_find_separator(input, error);
    if (separator < 0)
        return NULL;
    struct incr_table *table = calloc(1, sizeof *table);
    if (!table) {
        incr_file_fail(error, input->path, "out of memory");
        return NULL;
    }
    table->input = input;
    table->separator = (char)separator;
    csv_init(&table->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&table->parser, (unsigned char)separator);
    /* libcsv grows a cell by this much at a time; its default makes a long cell quadratic. */
    csv_set_blk_size(&table->parser, (size_t)1 << 20);
    return table;
}

const char *incr_table_cell(const struct incr_table_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

void incr_table_rewind(struct incr_table *table)
{
    csv_fini(&table->parser, NULL, NULL, NULL);
    incr_input_rewind(table->input);
}

void incr_table_close(struct incr_table *table)
{
    if (!table)
        return;
    csv_free(&table->parser);
    free(table->text);
    free((void *)table->cells);
    free(table);
}
