/* Reading what a program printed. A file that cannot be read counts as empty. */
#ifndef INCR_COMPARE_FIGURE_H
#define INCR_COMPARE_FIGURE_H

#include <regex.h>

/* The number on the last line that matches and has one, or NAN. */
double incr_figure_read(const regex_t *pattern, const char *path);

/* The last line that is not blank and holds `part`, or NULL. To be released by free(). */
char *incr_last_line_with(const char *path, const char *part);

#endif
