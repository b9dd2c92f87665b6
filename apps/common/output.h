/* A program's output files, written as scheduler/file/file.h says. An error, an exit or a fatal
 * signal removes the unfinished ones, and leaves the old files as they were.
 * Errors end the program with a message. For the main thread only. */
#ifndef INCR_COMMON_OUTPUT_H
#define INCR_COMMON_OUTPUT_H

#include "scheduler/file/file.h"

struct incr_output {
    FILE *stream;
    char *path; /* as the user gave it */
    struct incr_file file;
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
