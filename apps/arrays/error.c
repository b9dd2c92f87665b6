#include "apps/arrays/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

int incr_file_fail(struct incr_file_error *error, const char *path, const char *format, ...)
{
    char cause[384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    snprintf(error->message, sizeof error->message, "%.380s: %s", path, cause);
    for (char *c = error->message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    return -1;
}
