#include "apps/common/error.h"

#include "apps/common/output.h"
#include "apps/common/progress.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list values)
{
    incr_progress_clear();
    flockfile(stderr);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    funlockfile(stderr);
}

/* Skips exit handlers, which would unload OpenCL drivers under StarPU's running workers. */
static _Noreturn void leave(int status)
{
    incr_output_discard_all();
    fflush(stdout);
    _Exit(status);
}

void incr_warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
}

void incr_fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
    leave(EXIT_FAILURE);
}

void incr_fail_usage(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
    leave(INCR_EXIT_USAGE);
}
