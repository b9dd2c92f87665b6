/* A text table as rows of text cells, whatever its separator, quoting and line ends. It knows
 * nothing of headers. */
#ifndef INCR_ARRAYS_TABLE_H
#define INCR_ARRAYS_TABLE_H

#include "apps/arrays/separator.h"

/* Valid until the table's next call. */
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

struct incr_table;

/* `input` stays the caller's, and must outlive the table. Returns NULL after filling in `error`. */
struct incr_table *incr_table_open(struct incr_input *input, struct incr_file_error *error);

/* Skips only rows with nothing in them. Returns 1, 0 at the end of the file, or -1. */
int incr_table_next(struct incr_table *table, struct incr_table_row *row,
                    struct incr_file_error *error);

static inline bool incr_row_fits(size_t width, struct incr_table_shape shape)
{
    return width >= shape.width && width <= shape.cells;
}

/* Whether the row has a comment's mark, and cannot be a row of such a table. */
bool incr_is_comment(const struct incr_table_row *row, struct incr_table_shape shape);

/* "" beyond the end of the row. */
const char *incr_table_cell(const struct incr_table_row *row, size_t column);

void incr_table_rewind(struct incr_table *table);
void incr_table_close(struct incr_table *table);

#endif
