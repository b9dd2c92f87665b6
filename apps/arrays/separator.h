/* What divides a text table into cells, and which of its lines are comments. */
#ifndef INCR_ARRAYS_SEPARATOR_H
#define INCR_ARRAYS_SEPARATOR_H

#include "apps/arrays/input.h"

/* Looks at the first lines and rewinds. Returns ',', ';', '\t', ' ' or -1. */
int incr_find_separator(struct incr_input *input, struct incr_file_error *error);

/* The text after a comment line's marker (#, % or //), or NULL if the line is no comment. */
const char *incr_comment_text(const char *line);

#endif
