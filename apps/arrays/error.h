/* Why a file could not be read, as a sentence for the user. */
#ifndef INCR_ARRAYS_ERROR_H
#define INCR_ARRAYS_ERROR_H

struct incr_file_error {
    char message[768]; /* "PATH: what is wrong, where, and what to do" */
};

/* Fills in `error` and returns -1. Control characters quoted from the file become '?'. */
int incr_file_fail(struct incr_file_error *error, const char *path, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
