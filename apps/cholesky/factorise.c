#include "apps/cholesky/factorise.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/common/tiling.h"
#include "codelets/kernels/cholesky/cholesky.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* CLBlast pads any tile that is not a multiple of its work-group's side, which divides this. */
    TILE_MULTIPLE = 128,
    /* A core is at full speed long before this, and larger tiles only lengthen the critical path.
     */
    MAX_CPU_TILE = 768,
    /* A GPU needs large tiles more than many; this many a side still hide the critical path. */
    GPU_TILES_PER_SIDE = 12,
    MIN_GPU_TILE = 256,
    MAX_GPU_TILE = 2048,
    /* The cores add nothing to a large GPU, which gains from still larger tiles. */
    LARGE_GPU_TILES_PER_SIDE = 4,
    MAX_LARGE_GPU_TILE = 6144,
    /* Bounds StarPU's memory when tiles are tiny. Usual graphs are submitted whole. */
    MAX_UNFINISHED_TASKS = 1 << 17
};

struct graph {
    const struct matrix *matrix;
    struct starpu_codelet *codelets[INCR_CHOLESKY_KERNELS];
    starpu_data_handle_t *handles;
    size_t submitted;
};

size_t default_tile(size_t order)
{
    const bool has_gpu = starpu_opencl_worker_get_count() + starpu_cuda_worker_get_count() > 0;
    /* The graph is about t^2 / 9 tasks wide for t tiles a side: this gives each core three. */
    const double cpu_tiles_per_side = 5 * sqrt(starpu_cpu_worker_get_count());
    const double gpu_side = incr_large_device_units()
                                ? fmin((double)order / LARGE_GPU_TILES_PER_SIDE, MAX_LARGE_GPU_TILE)
                                : fmin((double)order / GPU_TILES_PER_SIDE, MAX_GPU_TILE);
    const double side = has_gpu ? fmax(gpu_side, MIN_GPU_TILE)
                                : fmin((double)order / cpu_tiles_per_side, MAX_CPU_TILE);
    return (size_t)ceil(side / TILE_MULTIPLE) * TILE_MULTIPLE;
}

size_t count_tasks(const struct matrix *matrix)
{
    const size_t side = matrix->tile_count;
    return side * (side + 1) * (side + 2) / 6;
}

static starpu_data_handle_t *handle(const struct graph *graph, size_t row, size_t column)
{
    return &graph->handles[matrix_tile_number(row, column)];
}

static void register_tiles(const struct graph *graph)
{
    const struct matrix *matrix = graph->matrix;
    for (size_t row = 0; row < matrix->tile_count; row++)
        for (size_t column = 0; column <= row; column++) {
            const size_t rows = matrix_tile_side(matrix, row);
            starpu_matrix_data_register(handle(graph, row, column), STARPU_MAIN_RAM,
                                        (uintptr_t)matrix_tile(matrix, row, column), rows, rows,
                                        matrix_tile_side(matrix, column),
                                        matrix_value_bytes(matrix));
            starpu_data_set_coordinates(*handle(graph, row, column), 2, (int)row, (int)column);
        }
}

/* The length of the longest chain of tasks from this one to the end, within the policy's range. */
static int priority(const struct graph *graph, size_t row, size_t column, size_t step)
{
    const int chain = (int)(3 * graph->matrix->tile_count - row - column - step);
    const int highest = starpu_sched_get_max_priority();
    return chain < highest ? chain : highest;
}

/* Submits the task that works on tile (row, column) at a step; step <= column <= row. */
static void submit(struct graph *graph, size_t row, size_t column, size_t step)
{
    const double m = (double)matrix_tile_side(graph->matrix, row);
    const double n = (double)matrix_tile_side(graph->matrix, column);
    const double k = (double)matrix_tile_side(graph->matrix, step);
    struct starpu_task *task = starpu_task_create();
    if (row == step) {
        task->cl = graph->codelets[INCR_POTRF];
        task->flops = m * m * m / 3;
    } else if (column == step) {
        task->cl = graph->codelets[INCR_TRSM];
        task->flops = m * n * n;
        task->handles[0] = *handle(graph, step, step);
    } else if (row == column) {
        task->cl = graph->codelets[INCR_SYRK];
        task->flops = m * m * k;
        task->handles[0] = *handle(graph, row, step);
    } else {
        task->cl = graph->codelets[INCR_GEMM];
        task->flops = 2 * m * n * k;
        task->handles[0] = *handle(graph, row, step);
        task->handles[1] = *handle(graph, column, step);
    }
    task->handles[task->cl->nbuffers - 1] = *handle(graph, row, column);
    task->priority = priority(graph, row, column, step);
    incr_submit(task);

    if (++graph->submitted % (MAX_UNFINISHED_TASKS / 2) == 0) {
        incr_progress((double)graph->submitted / (double)count_tasks(graph->matrix), "factorising");
        starpu_task_wait_for_n_submitted(MAX_UNFINISHED_TASKS / 2);
    }
}

static void submit_step(struct graph *graph, size_t step)
{
    const size_t tile_count = graph->matrix->tile_count;
    for (size_t column = step; column < tile_count; column++)
        for (size_t row = column; row < tile_count; row++)
            submit(graph, row, column, step);
    /* This column of L is final: it can travel home while the rest is computed. */
    for (size_t row = step; row < tile_count; row++)
        starpu_data_wont_use(*handle(graph, row, step));
}

struct incr_run factorise(struct matrix *matrix)
{
    const size_t handle_count = matrix_tile_number(matrix->tile_count, 0);
    struct graph graph = {.matrix = matrix,
                          .handles = incr_allocate(handle_count, sizeof(starpu_data_handle_t))};
    const struct incr_cholesky_tiling tiling = {matrix->tile,
                                                matrix_tile_side(matrix, matrix->tile_count - 1),
                                                matrix->tile_count, matrix->single_precision};
    if (starpu_opencl_worker_get_count() > 0)
        incr_progress_now(-1, "compiling OpenCL kernels");
    const int status = incr_cholesky_codelets_create(&tiling, graph.codelets);
    incr_require(status, "run the factorisation");
    register_tiles(&graph);

    incr_run_begin();
    for (size_t step = 0; step < matrix->tile_count; step++)
        submit_step(&graph, step);
    incr_wait_for_tasks(graph.submitted, "factorising");
    incr_fetch_home(graph.handles, handle_count);
    const struct incr_run run = incr_run_end();

    incr_unregister_all(graph.handles, handle_count);
    incr_cholesky_codelets_destroy(graph.codelets);
    free((void *)graph.handles);
    return run;
}
