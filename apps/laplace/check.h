/* --check: the same iteration in plain serial code. It holds the whole grid, in one process. */
#ifndef INCR_LAPLACE_CHECK_H
#define INCR_LAPLACE_CHECK_H

#include "apps/laplace/input.h"

struct check {
    size_t rows, columns;
    bool single_precision;
    void *cells;
    void *previous; /* the level before; NULL in Jacobi's method */
    double scale;   /* the largest magnitude at the start */
    double error;   /* the largest difference so far */
};

/* Reads the input. Like the rest, it ends the program with a message if it fails. */
struct check *check_start(struct input *input, bool is_chebyshev);

void check_iterate(struct check *check, size_t iterations);

/* Compares some rows of the result. */
void check_rows(struct check *check, const void *cells, size_t first, size_t count);

/* Returns the largest difference as a share of `scale`, if it is small enough. Frees `check`. */
double check_finish(struct check *check);

#endif
