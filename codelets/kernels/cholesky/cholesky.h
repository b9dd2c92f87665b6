/* The four codelets of a tiled Cholesky factorisation A = L L'.
 *
 * A tile is a StarPU matrix of floats or doubles stored by columns: nx rows, ny columns. Only the
 * lower triangle of a diagonal tile is read or written. No codelet takes an argument. */
#ifndef INCR_KERNELS_CHOLESKY_H
#define INCR_KERNELS_CHOLESKY_H

#include <starpu_incremental.h>

enum incr_cholesky_kernel {
    INCR_POTRF, /* (A): A = L L'. A pivot that is not positive leaves a NaN on the diagonal. */
    INCR_TRSM,  /* (L, B): B = B / L' */
    INCR_SYRK,  /* (A, C): C = C - A A' */
    INCR_GEMM,  /* (A, B, C): C = C - A B' */
    INCR_CHOLESKY_KERNELS
};

/* The tiles that the codelets will meet, so that libraries can prepare for them beforehand. */
struct incr_cholesky_tiling {
    size_t tile;       /* a tile's side */
    size_t last_tile;  /* the side of the last diagonal tile */
    size_t tile_count; /* along one side of the matrix */
    bool single_precision;
};

/* Makes the codelets that the tiling needs; the others are NULL. Returns 0, or an error of
 * incr_codelet_create(). Only one set can exist at a time. */
int incr_cholesky_codelets_create(const struct incr_cholesky_tiling *tiling,
                                  struct starpu_codelet *codelets[INCR_CHOLESKY_KERNELS]);

/* Call it before starpu_shutdown(). */
void incr_cholesky_codelets_destroy(struct starpu_codelet *codelets[INCR_CHOLESKY_KERNELS]);

#endif
