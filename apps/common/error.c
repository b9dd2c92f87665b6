#include "apps/common/error.h"

#include "apps/common/progress.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*failure_hook)(int status, const char *message);
static void (*tidy_up)(void);
static bool drops_warnings;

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
__attribute__((format(printf, 2, 0))) static _Noreturn void leave(int status, const char *format,
                                                                  va_list values)
{
    char message[INCR_MESSAGE_BYTES];
    if (tidy_up)
        tidy_up();
    if (failure_hook) {
        va_list copy;
        va_copy(copy, values);
        vsnprintf(message, sizeof message, format, copy);
        va_end(copy);
        failure_hook(status, message);
    }
    print_message(format, values);
    fflush(stdout);
    _Exit(status);
}

void incr_before_failure(void (*function)(void))
{
    tidy_up = function;
}

void incr_route_messages(void (*hook)(int status, const char *message), bool is_quiet)
{
    failure_hook = hook;
    drops_warnings = is_quiet;
}

void incr_warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!drops_warnings)
        print_message(format, values);
    va_end(values);
}

void incr_fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    leave(EXIT_FAILURE, format, values);
}

void incr_require(int status, const char *action)
{
    if (status != 0)
        incr_fail("cannot %s: %s", action, strerror(-status));
}

void incr_fail_usage(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    leave(INCR_EXIT_USAGE, format, values);
}
