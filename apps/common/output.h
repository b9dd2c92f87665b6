/* Output files that appear whole or not at all: each is written beside its final name, then
 * renamed. An error, an exit or a fatal signal before that leaves the old file as it was.
 * Errors end the program with a message. For the main thread only. */
#ifndef INCR_COMMON_OUTPUT_H
#define INCR_COMMON_OUTPUT_H

#include <stdio.h>

struct incr_output {
    FILE *stream;
    char *path;           /* as the user gave it */
    char *final_path;     /* with symbolic links followed */
    char *temporary_path; /* NULL for a device or a pipe, which is written directly */
};

/* Open outputs before the work, so that a wrong path costs nothing. A NULL path gives NULL. */
struct incr_output *incr_output_open(const char *path);

/* Checks that every write succeeded, gives the file its name and frees `output`. Accepts NULL. */
void incr_output_commit(struct incr_output *output);

/* Removes every unfinished file. Safe in a signal handler. */
void incr_output_discard_all(void);

/* Makes the fatal signals that have no handler yet remove unfinished files. Opening a file does
 * this; call it earlier if a library is about to chain its own handlers to the present ones. */
void incr_output_catch_signals(void);

#endif
