/* How fast the iterations converge on a grid of some shape, and how far they still are from the
 * exact solution of its equations. Arithmetic only. */
#ifndef INCR_LAPLACE_CONVERGENCE_H
#define INCR_LAPLACE_CONVERGENCE_H

#include <stdbool.h>
#include <stddef.h>

struct convergence {
    double gap;     /* 1 less the spectral radius of Jacobi's iteration */
    double rate;    /* Chebyshev's error falls by a factor of e in 1 / rate iterations */
    double reach;   /* the error is at most this times the change that Jacobi's step would make */
    double cells;   /* inside the edges */
    double epsilon; /* of the cells' type */
};

struct convergence convergence_of(size_t rows, size_t columns, bool single_precision);

/* The weight of Chebyshev's iteration that follows `done` others. */
double chebyshev_weight(const struct convergence *self, size_t done);

/* What a look at the grid shows. */
struct look {
    size_t iterations;
    double change; /* the largest in the last iteration */
    double lowest, highest;
};

/* A bound on any cell's error, if the last iteration was Jacobi's. Chebyshev's first one is. */
double jacobi_error(const struct convergence *self, const struct look *look);

/* An estimate of the largest error, less rounding. `first_error` bounds that of the first guess. */
double chebyshev_error(const struct convergence *self, const struct look *look, double first_error);

/* What rounding adds to that, however long the iteration goes on, on cells up to `magnitude`. */
double chebyshev_noise(const struct convergence *self, double magnitude);

#endif
