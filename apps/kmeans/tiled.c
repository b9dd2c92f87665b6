/* Points and labels stay wherever their tile last ran. Only the model goes out to the workers in
 * each step, and only one set of totals comes back from each, through a StarPU reduction.
 *
 * Steps are submitted several ahead, so that the scheduler can see that moving a tile will pay,
 * and so that no worker waits for the main thread. */
#include "apps/kmeans/steps.h"

#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/common/tiling.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_STEPS_AHEAD = 8,
    /* With very many tiles, fewer steps are submitted ahead, to bound StarPU's memory. */
    MAX_TASKS_AHEAD = 1 << 14,
};

/* Enough for equal cores to end a step together. */
static const double TILES_PER_CORE = 16;
/* A GPU wants few large tiles: this keeps a fast one busy for ten times the cost of a launch. */
static const double DEVICE_TILE_FLOPS = 4e9;
static const double MIN_TILES_PER_WORKER_WITH_DEVICE = 2;
static const double MIN_TILES_WITH_DEVICE = 16;
/* A launch wastes its last, partly filled wave of work-groups, so each unit should get many. */
static const double POINTS_PER_UNIT = 4096, MIN_TILES_WITH_LARGE_DEVICE = 4;
/* About 100 us on a core, below which the cost of a task shows. */
static const double MIN_TILE_FLOPS = 4e6;

struct tiled_run {
    struct incr_clustering *clustering; /* under lock, once tasks are submitted */
    struct incr_tiling tiling;
    struct incr_kmeans_shape full_tile;
    struct incr_kmeans_shape last_tile;
    const struct incr_tiled *shared;
    starpu_data_handle_t *points;
    starpu_data_handle_t *labels;
    starpu_data_handle_t model;
    starpu_data_handle_t totals;

    pthread_mutex_t lock;
    pthread_cond_t step_done;
    size_t acquisitions; /* under lock: two for each step that is done */
};

static double flops_per_point(const struct incr_kmeans_shape *shape)
{
    return 2.0 * shape->dimensions * shape->clusters;
}

static size_t default_tile_points(const struct incr_clustering *clustering, bool has_device)
{
    const double count = (double)clustering->points->count;
    const double workers = starpu_worker_get_count();
    const double flops = incr_step_cost_flops(
        clustering->points->count, clustering->shape.dimensions, clustering->shape.clusters);
    double tiles = TILES_PER_CORE * workers;
    if (has_device)
        tiles = fmax(fmax(MIN_TILES_WITH_DEVICE, MIN_TILES_PER_WORKER_WITH_DEVICE * workers),
                     flops / DEVICE_TILE_FLOPS);
    const double units = has_device ? incr_large_device_units() : 0;
    if (units)
        tiles = fmin(tiles, fmax(MIN_TILES_WITH_LARGE_DEVICE, count / (POINTS_PER_UNIT * units)));
    return (size_t)ceil(count / ceil(fmin(tiles, flops / MIN_TILE_FLOPS)));
}

static starpu_data_handle_t register_vector(void *start, size_t length, size_t item_bytes)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)start, (uint32_t)length,
                                item_bytes);
    return handle;
}

static void register_data(struct tiled_run *run)
{
    const struct incr_clustering *clustering = run->clustering;
    const struct incr_kmeans_shape *shape = &clustering->shape;
    const size_t row_bytes = (size_t)shape->dimensions * shape->real_bytes;
    run->points = incr_allocate(run->tiling.tiles, sizeof(starpu_data_handle_t));
    run->labels = incr_allocate(run->tiling.tiles, sizeof(starpu_data_handle_t));
    for (size_t t = 0; t < run->tiling.tiles; t++) {
        const size_t first = t * run->tiling.tile_items;
        const size_t length = incr_tile_length(&run->tiling, t);
        run->points[t] = register_vector((char *)clustering->points->values + first * row_bytes,
                                         length * shape->dimensions, shape->real_bytes);
        run->labels[t] = register_vector(clustering->labels + first, length, sizeof(int32_t));
    }
    run->model =
        register_vector(clustering->model, incr_kmeans_model_reals(shape), shape->real_bytes);
    run->totals =
        register_vector(clustering->totals, incr_kmeans_totals_length(shape), sizeof(int64_t));
    starpu_data_set_reduction_methods(run->totals, run->shared->merge, &incr_kmeans_clear_codelet);
}

static void prepare(struct tiled_run *run, struct incr_tiled *shared)
{
    const struct incr_kmeans_shape *shape = &run->clustering->shape;
    const struct incr_codelet_spec step = incr_kmeans_step_spec(shape);
    const struct incr_codelet_spec merge = incr_kmeans_merge_spec();
    if (!shared->step) {
        shared->step = incr_require_codelet(&step);
        shared->merge = incr_require_codelet(&merge);
    }
    if (!shared->tile_points)
        shared->tile_points =
            default_tile_points(run->clustering, shared->step->where & STARPU_OPENCL);
    run->tiling = incr_tiling(run->clustering->points->count,
                              (size_t)shape->dimensions * shape->real_bytes, shared->tile_points);
    shared->tile_points = run->tiling.tile_items;
    run->full_tile = run->last_tile = *shape;
    run->full_tile.points = (uint32_t)run->tiling.tile_items;
    run->last_tile.points = (uint32_t)incr_tile_length(&run->tiling, run->tiling.tiles - 1);
    register_data(run);
}

/* Called when the totals, or the model, are ours in main memory. The second call folds the step.
 * As a callback and not a task, it also works where there is no CPU worker. */
static void on_acquired(void *context)
{
    struct tiled_run *run = context;
    pthread_mutex_lock(&run->lock);
    const bool has_both = ++run->acquisitions % 2 == 0;
    if (has_both) {
        incr_clustering_fold_step(run->clustering);
        pthread_cond_signal(&run->step_done);
    }
    pthread_mutex_unlock(&run->lock);
    if (has_both) {
        starpu_data_release(run->totals);
        starpu_data_release(run->model);
    }
}

static void submit_step(struct tiled_run *run)
{
    for (size_t t = 0; t < run->tiling.tiles; t++) {
        struct incr_kmeans_shape *shape =
            t + 1 < run->tiling.tiles ? &run->full_tile : &run->last_tile;
        struct starpu_task *task = starpu_task_create();
        task->cl = run->shared->step;
        task->handles[0] = run->points[t];
        task->handles[1] = run->labels[t];
        task->handles[2] = run->model;
        task->handles[3] = run->totals;
        task->cl_arg = shape;
        task->cl_arg_size = sizeof *shape;
        task->flops = flops_per_point(shape) * shape->points;
        incr_submit(task);
    }
    starpu_data_acquire_cb(run->totals, STARPU_R, on_acquired, run);
    starpu_data_acquire_cb(run->model, STARPU_RW, on_acquired, run);
}

/* Waits until `steps` are done, and returns whether the run goes on. */
static bool wait_for_steps(struct tiled_run *run, size_t steps)
{
    pthread_mutex_lock(&run->lock);
    while (run->acquisitions / 2 < steps)
        pthread_cond_wait(&run->step_done, &run->lock);
    const struct incr_clustering now = *run->clustering;
    pthread_mutex_unlock(&run->lock);
    if (now.steps > 0)
        incr_progress(-1, "iteration %zu: %lld labels changed", incr_clustering_iterations(&now),
                      (long long)now.last_moves);
    return !now.has_ended;
}

/* After their last step is submitted, each tile's labels can travel home while others compute. */
static void release_labels(const struct tiled_run *run)
{
    for (size_t t = 0; t < run->tiling.tiles; t++)
        starpu_data_wont_use(run->labels[t]);
}

static void run_steps(struct tiled_run *run)
{
    const size_t max_steps = run->clustering->max_iterations + 1;
    const size_t affordable = MAX_TASKS_AHEAD / run->tiling.tiles + 1;
    const size_t ahead = affordable < MAX_STEPS_AHEAD ? affordable : MAX_STEPS_AHEAD;
    size_t submitted = 0;
    for (size_t done = 0; submitted < max_steps && wait_for_steps(run, done); done++)
        for (; submitted < done + ahead && submitted < max_steps; submitted++)
            submit_step(run);
    release_labels(run);
    wait_for_steps(run, submitted);
}

static void finish(struct tiled_run *run)
{
    incr_unregister_all(run->labels, run->tiling.tiles);
    incr_unregister_all(run->points, run->tiling.tiles);
    starpu_data_unregister(run->model);
    starpu_data_unregister(run->totals);
    starpu_task_wait_for_all();
    free(run->labels);
    free(run->points);
}

struct incr_run incr_run_tiled(struct incr_clustering *clustering, struct incr_tiled *tiled)
{
    struct tiled_run run = {.clustering = clustering,
                            .shared = tiled,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .step_done = PTHREAD_COND_INITIALIZER};
    prepare(&run, tiled);

    incr_run_begin();
    run_steps(&run);
    incr_fetch_home(run.labels, run.tiling.tiles);
    const struct incr_run timed = incr_run_end();

    finish(&run);
    return timed;
}
