#include "codelets/kit/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void incr_kit_message(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    flockfile(stderr);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(values);
}
