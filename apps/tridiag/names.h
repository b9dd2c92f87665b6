/* The names that a table gives to lower, diagonal, upper and right side. */
#ifndef INCR_TRIDIAG_NAMES_H
#define INCR_TRIDIAG_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    INPUTS = 4
};

enum naming {
    UNNAMED, /* or merely numbered */
    NAMED_IN_OTHER_WORDS,
    NAMED_IN_PART,
    NAMED
};

/* If NAMED, `places` gets the index of each input's name. */
enum naming find_inputs(const char *const *names, size_t count, size_t places[INPUTS]);

#endif
