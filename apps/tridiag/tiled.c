#include "apps/tridiag/tiled.h"

#include "codelets/kernels/tridiag/codelet.h"

enum {
    /* Enough for the workers to end together. */
    TILES_PER_WORKER = 16,
    /* A tenth of a millisecond on a core: in less, StarPU's cost per task would show. */
    MIN_TILE_VALUES = 1 << 16,
    /* A core's vectors hold this many systems, or half as many in double precision. */
    VECTOR_SYSTEMS = 16
};

static size_t default_tile(const struct incr_tridiag_shape *shape)
{
    const size_t workers = starpu_worker_get_count();
    const size_t balanced = shape->count / (workers * TILES_PER_WORKER);
    const size_t least = MIN_TILE_VALUES / shape->n;
    const size_t tile = balanced > least ? balanced : least;
    if (tile >= INCR_TRIDIAG_GROUP)
        return tile - tile % INCR_TRIDIAG_GROUP;
    /* A few long systems: fill the vectors only once every worker has some. */
    return shape->count >= workers * VECTOR_SYSTEMS / 2 ? VECTOR_SYSTEMS : tile + (tile == 0);
}

struct incr_tiling choose_tiling(const struct batch *batch, size_t wanted)
{
    const size_t system_bytes = INCR_TRIDIAG_ARRAYS * batch->shape.n * batch_value_bytes(batch);
    return incr_tiling(batch->shape.count, system_bytes,
                       wanted ? wanted : default_tile(&batch->shape));
}

static double describe_tile(void *arg, size_t first, size_t count)
{
    struct incr_tridiag_shape *shape = arg;
    (void)first;
    shape->count = count;
    return (double)(count * shape->n) * (shape->cyclic ? 18 : 9);
}

struct incr_run solve_tiled(const struct batch *batch, const struct incr_tiling *tiling)
{
    const struct incr_codelet_spec spec =
        incr_tridiag_spec(batch->shape.single_precision, batch->shape.cyclic);
    struct starpu_codelet *codelet = incr_require_codelet(&spec);
    const struct incr_loop_spec loop = incr_tridiag_loop(&batch->shape, batch->arrays);
    const struct incr_run run = incr_run_tiles(codelet, &loop, tiling, describe_tile);
    incr_codelet_destroy(codelet);
    return run;
}
