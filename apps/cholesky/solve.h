/* Solves A X = B with the factor, in main memory. */
#ifndef INCR_CHOLESKY_SOLVE_H
#define INCR_CHOLESKY_SOLVE_H

#include "apps/cholesky/matrix.h"

/* B or X: `count` columns, stored by rows. */
struct right_sides {
    void *values;
    size_t rows, count;
    bool single_precision;
    bool is_vector; /* came from a .npy file of one dimension */
};

/* Overwrites B with X. Ends the program if X overflows. */
void solve(const struct matrix *factor, struct right_sides *sides);

#endif
