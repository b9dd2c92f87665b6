/* What divides a text table into cells, and what starts a comment. */
#ifndef INCR_ARRAYS_SEPARATOR_H
#define INCR_ARRAYS_SEPARATOR_H

#include "apps/arrays/input.h"

/* Whether a line starts with #, % or //, and whether a blank follows that. */
enum incr_mark {
    INCR_UNMARKED,
    INCR_MARK_JOINED, /* #ff0000, #N/A, #note */
    INCR_MARK_APART   /* # note */
};

enum incr_mark incr_mark_of(const char *line);

/* The text without such a mark and the blanks around it. */
const char *incr_skip_mark(const char *text);

/* Looks at the first lines and rewinds. Returns ',', ';', '\t' or ' '. */
char incr_find_separator(struct incr_input *input);

#endif
