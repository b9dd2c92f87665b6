/* Writes a file that the user named, for the policy and the programs alike.
 *
 * A regular file appears whole or not at all: it is written beside its name, with symbolic links
 * followed, and then renamed. Anything else is written straight, and keeps what it held: a pipe, a
 * device, or an open descriptor such as /dev/stdout, whatever that leads to. */
#ifndef INCR_REPORT_FILE_H
#define INCR_REPORT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct incr_file {
    FILE *stream;
    char final_path[PATH_MAX];
    char temporary_path[PATH_MAX]; /* empty for what is written straight */
};

/* Returns 0, or an errno value and leaves nothing to close. */
int incr_file_open(struct incr_file *file, const char *path);

/* Closes the file and, if every write succeeded, gives it its name. Returns 0 or an errno value. */
int incr_file_commit(struct incr_file *file);

/* Closes the file, and leaves an earlier one of that name as it was. */
void incr_file_discard(struct incr_file *file);

bool incr_file_is_written_straight(const char *path);

#endif
