/* Numbers on the command line. A wrong one is a usage error that names the option. */
#ifndef INCR_COMMON_NUMBER_H
#define INCR_COMMON_NUMBER_H

#include <stddef.h>

/* A whole number from `min` to `max`, in digits or as in "2e6". */
size_t incr_parse_count(const char *option, const char *text, size_t min, size_t max);

/* A finite number. */
double incr_parse_real(const char *option, const char *text);

struct incr_reals {
    size_t count;
    double *values; /* to be released by free() */
};

/* Finite numbers with commas between them; none for NULL. */
struct incr_reals incr_parse_reals(const char *option, const char *text);

#endif
