/* --check, at a cost of order n^2 and with no copy of the matrix.
 *
 * For a vector p of random signs, |E p|^2 is on average the squared Frobenius norm of E. So A p,
 * kept from before the factorisation, is enough to measure A - L L', and A X - B too. */
#ifndef INCR_CHOLESKY_CHECK_H
#define INCR_CHOLESKY_CHECK_H

#include "apps/cholesky/matrix.h"
#include "apps/cholesky/solve.h"

struct check;

/* Call it before the matrix and the right sides, if any, are overwritten. */
struct check *check_prepare(const struct matrix *matrix, const struct right_sides *sides);

/* Estimates |A - L L'| / |A|. Ends the program if rounding cannot explain it. */
double check_factor(const struct check *check, const struct matrix *factor);

/* The same for the largest |A x - b| / (|A| |x|) among the right sides. */
double check_solution(const struct check *check, const struct right_sides *solution);

void check_free(struct check *check);

#endif
