/* Reading what a program printed. A file that cannot be read counts as empty. */
#ifndef INCR_COMPARE_FIGURE_H
#define INCR_COMPARE_FIGURE_H

#include <stdbool.h>

struct incr_figure;

/* A bad pattern is a usage error. The pattern must outlive the result. */
struct incr_figure *incr_figure_compile(const char *pattern);

const char *incr_figure_pattern(const struct incr_figure *figure);

/* Accepts NULL. */
void incr_figure_free(struct incr_figure *figure);

/* The number on the last line that matches and has one, or NAN. */
double incr_figure_read(const struct incr_figure *figure, const char *path);

/* The last line that is not blank and holds `part`, or NULL. To be released by free(). */
char *incr_last_line_with(const char *path, const char *part);

#endif
