/* Replaces a file, for the policy, the libraries and the programs alike.
 *
 * A regular file appears whole or not at all, even after a crash: a draft is written beside its
 * name, with symbolic links followed, flushed to the disk, and renamed. It keeps the earlier file's
 * permissions. Writers of one name get a draft each, and the last to end wins. The draft of a
 * writer that was killed is removed by the next, if the file system has locks.
 *
 * Functions return 0 or an errno value. After an error there is nothing to close. */
#ifndef INCR_FILE_FILE_H
#define INCR_FILE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct incr_file {
    FILE *stream;
    char final_path[PATH_MAX];
    char temporary_path[PATH_MAX]; /* the draft; empty for what is written straight */
    char lock_path[PATH_MAX];      /* empty if the draft is its own lock */
    int lock;
};

/* For writing to `stream`. What is not a regular file is written straight, and keeps what it held:
 * a pipe, a device, or an open descriptor such as /dev/stdout, whatever that leads to. */
int incr_file_open(struct incr_file *file, const char *path);

/* For MPI-IO and others that open `temporary_path` themselves: an empty file, which they may
 * lock. Other machines must flush and close it before the commit. Returns EINVAL for what would be
 * written straight. */
int incr_file_reserve(struct incr_file *file, const char *path);

/* Closes the file and, if every write to `stream` succeeded, gives it its name. */
int incr_file_commit(struct incr_file *file);

/* Closes the file, and leaves an earlier one of that name as it was. */
void incr_file_discard(struct incr_file *file);

bool incr_file_is_written_straight(const char *path);

#endif
