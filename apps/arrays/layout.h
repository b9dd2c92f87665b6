/* Where the numbers of a text table begin, and which line above them names the columns. */
#ifndef INCR_ARRAYS_LAYOUT_H
#define INCR_ARRAYS_LAYOUT_H

#include "apps/arrays/table.h"

struct incr_layout {
    size_t columns;     /* the cells of a row of data */
    size_t min_columns; /* less those at the end that a row may leave out, being always empty */
    size_t data_line;   /* the first row of data, sound or damaged */
    size_t header_line; /* 0 without a header */
    /* The line above the data, if it is one cell short: R leaves row names without a heading. */
    size_t short_header_line;
};

/* Looks at the first rows and rewinds. Unless `names_line` is 0, that line holds names whatever
 * they look like, and those above it are skipped. Returns 0, or -1 if no row holds a number. */
int incr_find_layout(struct incr_table *table, const char *path, size_t names_line,
                     struct incr_layout *layout, struct incr_file_error *error);

/* Whether a row above the data has a cell for each column, and so can hold their names. */
bool incr_layout_fits(const struct incr_layout *layout, size_t width);

#endif
