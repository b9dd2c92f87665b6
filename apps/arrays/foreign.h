/* Files that are no table, .npy or Matrix Market file, and what to do with them. */
#ifndef INCR_ARRAYS_FOREIGN_H
#define INCR_ARRAYS_FOREIGN_H

#include <stdbool.h>
#include <stddef.h>

#define INCR_BINARY_FILE                                                                           \
    "holds NUL bytes, so it is no plain text; save it as CSV, .npy or Matrix Market"

/* From a file's name and first bytes: a sentence about it, such as "is compressed with xz; ...",
 * or NULL if it may be text. */
const char *incr_describe_foreign(const char *path, const char *start, size_t bytes);

/* In any letter case. */
bool incr_has_extension(const char *path, const char *extension);

#endif
