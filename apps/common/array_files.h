/* apps/arrays for the applications: errors end the program with a message. */
#ifndef INCR_COMMON_ARRAY_FILES_H
#define INCR_COMMON_ARRAY_FILES_H

#include "apps/arrays/array.h"
#include "apps/common/output.h"

#include <stdbool.h>

/* Opens the file, and says on stderr what it holds. */
struct incr_array *incr_require_array(const char *path, struct incr_selection selection);

void incr_require_rows(struct incr_array *array, const struct incr_rows *rows);

/* Writes in the format that the output's name asks for. */
void incr_write_rows(const struct incr_output *output, const struct incr_array_shape *shape,
                     const struct incr_rows *rows);

static inline enum incr_array_type incr_real_type(bool single_precision)
{
    return single_precision ? INCR_ARRAY_FLOAT : INCR_ARRAY_DOUBLE;
}

#endif
