/* One line of progress on stderr, shown only on a terminal. Any thread may call these. */
#ifndef INCR_COMMON_PROGRESS_H
#define INCR_COMMON_PROGRESS_H

/* Shows a bar filled to `fraction` (0 to 1; no bar if negative), then the text. It is cheap to
 * call often: the line is redrawn ten times a second at most, and short runs show nothing. */
void incr_progress(double fraction, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, drawn at once: for a step that will be long. */
void incr_progress_now(double fraction, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Erases the line. Call it before printing anything else. */
void incr_progress_clear(void);

#endif
