/* A text table as rows of text cells, whatever its separator, quoting and line ends. It knows
 * nothing of headers. */
#ifndef INCR_ARRAYS_TABLE_H
#define INCR_ARRAYS_TABLE_H

#include "apps/arrays/separator.h"

#include <csv.h>

struct incr_table_row {
    const char **cells; /* unquoted, and trimmed of blanks */
    size_t count;
    size_t width; /* `count` less the empty cells at the end; never 0 */
    size_t line;  /* where the row begins, from 1 */
    enum incr_mark mark;
    bool has_quoted_label; /* the row starts with a quote, and does not end with one */
    char separator;
};

struct incr_table_shape {
    size_t cells;
    size_t width; /* less those at the end that a row may leave out, being always empty */
};

struct incr_table {
    struct incr_input *input;
    struct incr_table_row row; /* the present one */
    struct csv_parser parser;
    char *text; /* the row's cells, one after the other */
    size_t text_bytes, text_capacity, cells_capacity;
    bool row_ended;
};

/* `input` stays the caller's, and must outlive the table. */
void incr_table_open(struct incr_table *table, struct incr_input *input);

/* Skips only rows with nothing in them. False at the end of the file. */
bool incr_table_next(struct incr_table *table);

static inline bool incr_row_fits(size_t width, struct incr_table_shape shape)
{
    return width >= shape.width && width <= shape.cells;
}

/* Whether the row has a comment's mark, and cannot be a row of such a table. */
bool incr_is_comment(const struct incr_table_row *row, struct incr_table_shape shape);

/* "" beyond the end of the row. */
const char *incr_table_cell(const struct incr_table_row *row, size_t column);

void incr_table_close(struct incr_table *table);

#endif
