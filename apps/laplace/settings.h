/* The command line of incr-laplace. */
#ifndef INCR_LAPLACE_SETTINGS_H
#define INCR_LAPLACE_SETTINGS_H

#include "apps/common/options.h"

struct settings {
    struct incr_options common;
    size_t size;       /* of the generated grid */
    size_t iterations; /* the most */
    double tolerance;  /* on the change; negative: none */
    double max_error;  /* negative: the default */
    bool is_chebyshev; /* it stops on the error; otherwise the method is Jacobi's */
    double *shares;    /* one for each rank, to be released by free(); or NULL */
    bool fixed_split;
};

/* Every default is filled in. Exits on wrong usage. */
struct settings parse_settings(int argc, char **argv);

#endif
