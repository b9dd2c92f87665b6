#ifndef INCR_CHOLESKY_GENERATE_H
#define INCR_CHOLESKY_GENERATE_H

#include "apps/cholesky/matrix.h"

/* Fills in a dense positive definite matrix that depends only on its order. */
void generate_matrix(struct matrix *matrix);

#endif
