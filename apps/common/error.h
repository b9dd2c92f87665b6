/* Messages on stderr, in the form "program: what went wrong". */
#ifndef INCR_COMMON_ERROR_H
#define INCR_COMMON_ERROR_H

#include <stdbool.h>

enum {
    INCR_EXIT_USAGE = 2,
    INCR_MESSAGE_BYTES = 8192 /* the most that a hook is given */
};

/* StarPU aborts if it cannot keep its measurements, as in a read-only home. */
#define INCR_MOVE_STARPU_FOLDER                                                                    \
    "set XDG_CACHE_HOME to a folder that you can write, such as the job's scratch space"

void incr_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Exits with status 1. Safe while StarPU is running. */
_Noreturn void incr_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails with "cannot ACTION: ..." unless `status`, a negative errno value, is 0. */
void incr_require(int status, const char *action);

/* As incr_fail(), for a wrong command line: the status is INCR_EXIT_USAGE. */
_Noreturn void incr_fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A failure skips exit handlers, and calls this one function instead. */
void incr_before_failure(void (*function)(void));

/* For a program that runs as several processes. `hook` gets a failure's message before it is
 * printed, and may end the process itself. A quiet process prints no warning. */
void incr_route_messages(void (*hook)(int status, const char *message), bool is_quiet);

#endif
