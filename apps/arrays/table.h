/* A text table as rows of text cells, whatever its separator, quoting and line ends. It knows
 * nothing of headers or numbers. */
#ifndef INCR_ARRAYS_TABLE_H
#define INCR_ARRAYS_TABLE_H

#include "apps/arrays/input.h"

/* Valid until the table's next call. */
struct incr_table_row {
    const char *const *cells; /* unquoted, and trimmed of blanks */
    size_t count;
    size_t width; /* `count` less the empty cells at the end; never 0 */
    size_t line;  /* where the row begins, from 1 */
};

struct incr_table;

/* `input` stays the caller's, and must outlive the table. Returns NULL after filling in `error`. */
struct incr_table *incr_table_open(struct incr_input *input, struct incr_file_error *error);

/* Skips comments and rows with nothing in them. Returns 1, 0 at the end of the file, or -1. */
int incr_table_next(struct incr_table *table, struct incr_table_row *row,
                    struct incr_file_error *error);

/* The same, but also splits comments, where NumPy and gnuplot keep the column names. */
int incr_table_next_with_comments(struct incr_table *table, struct incr_table_row *row,
                                  struct incr_file_error *error);

/* "" beyond the end of the row. */
const char *incr_table_cell(const struct incr_table_row *row, size_t column);

char incr_table_separator(const struct incr_table *table);
void incr_table_rewind(struct incr_table *table);
void incr_table_close(struct incr_table *table);

#endif
