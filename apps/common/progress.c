#include "apps/common/progress.h"

#include "apps/common/clock.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_TO_END_OF_LINE "\033[K"

enum {
    BAR_COLUMNS = 24,
    DEFAULT_COLUMNS = 80,
    MAX_LINE_BYTES = 256
};
static const double FIRST_DRAW_DELAY_S = 0.5;
static const double REDRAW_PERIOD_S = 0.1;

static double next_draw_s; /* under stderr's lock; 0 before the first call */
static bool is_shown;      /* under stderr's lock */

static int terminal_columns(void)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return DEFAULT_COLUMNS;
    return size.ws_col;
}

static int format_bar(char line[MAX_LINE_BYTES], double fraction)
{
    char bar[BAR_COLUMNS + 1] = "";
    const double done = fraction < 1 ? fraction : 1;
    for (int column = 0; column < BAR_COLUMNS; column++)
        bar[column] = column < (int)(done * BAR_COLUMNS) ? '#' : '.';
    return snprintf(line, MAX_LINE_BYTES, "[%s] %3d%% ", bar, (int)(100 * done));
}

__attribute__((format(printf, 2, 0))) static void draw(double fraction, const char *format,
                                                       va_list values)
{
    next_draw_s = incr_now_s() + REDRAW_PERIOD_S;
    if (!isatty(STDERR_FILENO))
        return;
    char line[MAX_LINE_BYTES];
    const int used = fraction >= 0 ? format_bar(line, fraction) : 0;
    vsnprintf(line + used, sizeof line - (size_t)used, format, values);
    /* A line that wrapped could not be redrawn in place. */
    fprintf(stderr, "\r%.*s" ERASE_TO_END_OF_LINE, terminal_columns() - 1, line);
    is_shown = true;
}

void incr_progress(double fraction, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    flockfile(stderr);
    const double now_s = incr_now_s();
    if (next_draw_s == 0)
        next_draw_s = now_s + FIRST_DRAW_DELAY_S;
    if (now_s >= next_draw_s)
        draw(fraction, format, values);
    funlockfile(stderr);
    va_end(values);
}

void incr_progress_now(double fraction, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    flockfile(stderr);
    draw(fraction, format, values);
    funlockfile(stderr);
    va_end(values);
}

void incr_progress_clear(void)
{
    flockfile(stderr);
    if (is_shown)
        fputs("\r" ERASE_TO_END_OF_LINE, stderr);
    is_shown = false;
    funlockfile(stderr);
}
