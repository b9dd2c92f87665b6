/* The --columns option. */
#ifndef INCR_ARRAYS_COLUMNS_H
#define INCR_ARRAYS_COLUMNS_H

#include "apps/arrays/reader.h"

/* Finds the file's column of that name. Returns 0, or -1 after filling in `error`. */
typedef int incr_column_finder(struct incr_array *array, const char *name, size_t *column,
                               struct incr_file_error *error);

/* Narrows the array to a list such as "1,3-5,8-,width"; a NULL list leaves it whole. `find` is
 * NULL for formats without names. Returns 0 or -1. */
int incr_pick_columns(struct incr_array *array, const char *list, incr_column_finder *find,
                      struct incr_file_error *error);

#endif
