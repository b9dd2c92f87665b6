/* One step of Laplace's equation. In Jacobi's method each cell becomes the mean of its four
 * neighbours. Chebyshev's goes from the level before towards that mean, and beyond it by a weight.
 * CPUs and devices round in the same order, so they give the same bits. */
#ifndef INCR_KERNELS_LAPLACE_H
#define INCR_KERNELS_LAPLACE_H

#include <starpu_incremental_grid.h>

/* The stencil's part of a grid's declaration. Chebyshev's argument is the weight, in the cells'
 * precision. */
struct incr_grid_spec incr_laplace_stencil(bool single_precision, bool is_chebyshev);

#endif
