#include "apps/tridiag/tiled.h"

#include "apps/common/memory.h"
#include "codelets/kernels/tridiag/codelet.h"

#include <stdlib.h>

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

static void register_tile(const struct batch *part, starpu_data_handle_t *handles)
{
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)part->arrays[i],
                                    part->shape.count * part->shape.n, batch_value_bytes(part));
}

static void submit_tile(struct starpu_codelet *codelet, const starpu_data_handle_t *handles,
                        struct incr_tridiag_shape *shape)
{
    struct starpu_task *task = starpu_task_create();
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        task->handles[i] = handles[i];
    task->cl = codelet;
    task->cl_arg = shape;
    task->cl_arg_size = sizeof *shape;
    task->flops = (double)(shape->count * shape->n) * (shape->cyclic ? 18 : 9);
    incr_submit(task);
    /* A solution can travel home while other tiles are solved. */
    starpu_data_wont_use(handles[INCR_SOLUTION]);
}

struct incr_run solve_tiled(const struct batch *batch, const struct incr_tiling *tiling)
{
    const struct incr_codelet_spec spec =
        incr_tridiag_spec(batch->shape.single_precision, batch->shape.cyclic);
    struct starpu_codelet *codelet = incr_require_codelet(&spec);
    const size_t handle_count = tiling->tiles * INCR_TRIDIAG_ARRAYS;
    starpu_data_handle_t *handles = incr_allocate(handle_count, sizeof(starpu_data_handle_t));
    struct incr_tridiag_shape *shapes = incr_allocate(tiling->tiles, sizeof *shapes);
    for (size_t t = 0; t < tiling->tiles; t++) {
        const struct batch part =
            batch_part(batch, t * tiling->tile_items, incr_tile_length(tiling, t));
        register_tile(&part, &handles[t * INCR_TRIDIAG_ARRAYS]);
        shapes[t] = part.shape;
    }

    incr_run_begin();
    for (size_t t = 0; t < tiling->tiles; t++)
        submit_tile(codelet, &handles[t * INCR_TRIDIAG_ARRAYS], &shapes[t]);
    incr_wait_for_tasks(tiling->tiles, "solving");
    incr_fetch_home(handles, handle_count);
    const struct incr_run run = incr_run_end();

    incr_unregister_all(handles, handle_count);
    incr_codelet_destroy(codelet);
    free(shapes);
    free((void *)handles);
    return run;
}
