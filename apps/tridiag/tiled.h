/* Solves a batch with one task for each tile of systems. */
#ifndef INCR_TRIDIAG_TILED_H
#define INCR_TRIDIAG_TILED_H

#include "apps/common/runtime.h"
#include "apps/common/tiling.h"
#include "apps/tridiag/batch.h"

/* Tiles of `wanted` systems or, for 0, of a number that suits StarPU's workers. */
struct incr_tiling choose_tiling(const struct batch *batch, size_t wanted);

struct incr_run solve_tiled(const struct batch *batch, const struct incr_tiling *tiling);

#endif
