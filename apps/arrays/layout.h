/* Where the numbers of a text table begin, and which line above them names the columns. */
#ifndef INCR_ARRAYS_LAYOUT_H
#define INCR_ARRAYS_LAYOUT_H

#include "apps/arrays/reader.h"

struct incr_layout {
    struct incr_table_shape shape;
    size_t data_line;     /* the first row of data, sound or damaged */
    size_t header_line;   /* 0 without a header */
    bool header_is_short; /* by its first cell: R leaves row labels without a heading */
};

/* Looks at the first rows of the array's table. Fails if none holds a number, or if one may be
 * either a header or data and the user has not said which. */
struct incr_layout incr_find_layout(struct incr_array *array);

#endif
