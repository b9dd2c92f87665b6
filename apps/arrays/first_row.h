/* Whether a table's first row with numbers in it is data, or a header whose names are numbers. */
#ifndef INCR_ARRAYS_FIRST_ROW_H
#define INCR_ARRAYS_FIRST_ROW_H

#include "apps/arrays/table.h"

enum incr_first_row {
    INCR_ROW_IS_DATA,
    INCR_ROW_IS_HEADER,
    INCR_ROW_MAY_BE_HEADER,
    /* It has text, or nothing at its start, above a column of numbers. Where that column is read,
     * the cell is an error anyway. */
    INCR_ROW_IS_HEADER_OR_DAMAGED
};

/* Compares the row at `line` with those below it, and rewinds. Returns 0 or -1. */
int incr_judge_first_row(struct incr_table *table, const char *path, size_t line,
                         bool is_below_header, enum incr_first_row *verdict,
                         struct incr_file_error *error);

#endif
