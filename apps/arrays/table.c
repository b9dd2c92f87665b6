#include "apps/arrays/table.h"

#include "apps/arrays/number.h"
#include "apps/common/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void add_cell(void *bytes, size_t length, void *data)
{
    struct incr_table *table = data;
    if (!bytes && table->row.separator == ' ')
        return; /* a run of spaces is one separator */

    const char *cell = bytes ? bytes : "";
    for (; length > 0 && isblank((unsigned char)cell[0]); length--)
        cell++;
    while (length > 0 && isblank((unsigned char)cell[length - 1]))
        length--;

    const size_t needed = table->text_bytes + length + 1;
    if (needed > table->text_capacity)
        table->text = incr_reallocate(table->text, table->text_capacity = 2 * needed, 1);
    *(char *)mempcpy(table->text + table->text_bytes, cell, length) = '\0';
    table->text_bytes = needed;
    table->row.count++;
}

static void end_row(int terminator, void *table)
{
    (void)terminator;
    ((struct incr_table *)table)->row_ended = true;
}

/* Splits the row that begins on the present line, and goes on over line ends inside quotes. */
static void split_row(struct incr_table *table)
{
    struct incr_input *input = table->input;
    table->text_bytes = 0;
    table->row_ended = false;
    for (size_t bytes = 0; !table->row_ended; bytes += input->line_bytes + 1) {
        if (bytes && (bytes > INCR_MAX_LINE_BYTES || !incr_input_next_line(input)))
            incr_input_fail(input, "the quote on line %zu is never closed", table->row.line);
        if (csv_parse(&table->parser, input->line, input->line_bytes, add_cell, end_row, table) !=
                input->line_bytes ||
            csv_parse(&table->parser, "\n", 1, add_cell, end_row, table) != 1)
            incr_input_fail(input, "out of memory");
        /* A stray quote in a comment would swallow the lines below it. */
        if (!table->row_ended && table->row.mark == INCR_MARK_APART)
            csv_fini(&table->parser, add_cell, end_row, table);
    }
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

static void list_cells(struct incr_table *table)
{
    struct incr_table_row *row = &table->row;
    const size_t last_line = table->input->line_number;
    if (row->count > table->cells_capacity)
        row->cells = (const char **)incr_reallocate(
            (void *)row->cells, table->cells_capacity = row->count, sizeof *row->cells);
    const char *cell = table->text;
    for (size_t i = 0; i < row->count; i++, cell += strlen(cell) + 1) {
        row->cells[i] = cell;
        row->width = *cell ? i + 1 : row->width;
        if (last_line > row->line && holds_rows(cell, row->separator))
            incr_input_fail(table->input,
                            "the quote on line %zu is not closed until line %zu, and would "
                            "swallow rows; close it or remove it",
                            row->line, last_line);
    }
}

bool incr_table_next(struct incr_table *table)
{
    struct incr_input *input = table->input;
    struct incr_table_row *row = &table->row;
    for (row->width = 0; !row->width && incr_input_next_line(input);) {
        const bool is_quoted = input->line[0] == '"';
        row->count = 0;
        row->line = input->line_number;
        row->mark = incr_mark_of(input->line);
        row->has_quoted_label = is_quoted && input->line[input->line_bytes - 1] != '"';
        split_row(table);
        list_cells(table);
        if (is_quoted && row->count == 1)
            row->width = 1; /* "" is how pandas writes a missing value in a lone column */
    }
    return row->width;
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

void incr_table_open(struct incr_table *table, struct incr_input *input)
{
    *table = (struct incr_table){input, .row.separator = incr_find_separator(input)};
    csv_init(&table->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&table->parser, (unsigned char)table->row.separator);
    /* libcsv grows a cell by this much at a time; its default makes a long cell quadratic. */
    csv_set_blk_size(&table->parser, (size_t)1 << 20);
}

const char *incr_table_cell(const struct incr_table_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

void incr_table_close(struct incr_table *table)
{
    csv_free(&table->parser);
    free(table->text);
    free((void *)table->row.cells);
}
