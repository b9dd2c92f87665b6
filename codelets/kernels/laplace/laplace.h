/* One Jacobi step of Laplace's equation: each cell becomes the mean of its four neighbours. CPUs
 * and devices add in the same order, so they give the same bits. */
#ifndef INCR_KERNELS_LAPLACE_H
#define INCR_KERNELS_LAPLACE_H

#include <starpu_incremental_grid.h>

/* The stencil's part of a grid's declaration. */
struct incr_grid_spec incr_laplace_stencil(bool single_precision);

#endif
