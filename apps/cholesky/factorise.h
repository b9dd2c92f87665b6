/* The task graph of the right-looking tiled Cholesky factorisation. */
#ifndef INCR_CHOLESKY_FACTORISE_H
#define INCR_CHOLESKY_FACTORISE_H

#include "apps/cholesky/matrix.h"
#include "apps/common/runtime.h"

/* A tile's side for StarPU's workers. */
size_t default_tile(size_t order);

size_t count_tasks(const struct matrix *matrix);

/* Overwrites the matrix with L. A pivot that is not positive leaves a NaN on the diagonal. */
struct incr_run factorise(struct matrix *matrix);

#endif
