/* Cuts a range of items into equal tiles. Call these after incr_runtime_start(). */
#ifndef INCR_COMMON_TILING_H
#define INCR_COMMON_TILING_H

#include "apps/common/runtime.h"

struct incr_tiling {
    size_t items;
    size_t tile_items; /* the last tile may have fewer */
    size_t tiles;
};

/* Tiles of `wanted_items`, or the largest that the range and every device's memory allow. Ends the
 * program if there are too many tiles to keep track of. */
struct incr_tiling incr_tiling(size_t items, size_t item_bytes, size_t wanted_items);

/* A timed run with one task of `codelet` for each tile of the loop's split arrays, of which the
 * last is written. `describe` turns a copy of the loop's argument into the tile's, and returns its
 * flops. */
struct incr_run incr_run_tiles(struct starpu_codelet *codelet, const struct incr_loop_spec *loop,
                               const struct incr_tiling *tiling,
                               double (*describe)(void *arg, size_t first, size_t count));

/* The compute units of the largest device, if it is so large that keeping it full matters
 * more than having tiles for the cores; otherwise 0. */
double incr_large_device_units(void);

static inline size_t incr_tile_length(const struct incr_tiling *tiling, size_t tile)
{
    const size_t left = tiling->items - tile * tiling->tile_items;
    return left < tiling->tile_items ? left : tiling->tile_items;
}

#endif
