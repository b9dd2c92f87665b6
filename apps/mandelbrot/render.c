/* Computes the picture as one task for each band of rows. */
#include "apps/mandelbrot/image.h"

#include "apps/common/memory.h"
#include "apps/common/tiling.h"

#include <math.h>
#include <stdlib.h>

/* Tiles differ a thousandfold in cost, so workers need many each to end together. */
static const double TILES_PER_WORKER = 64;
/* A launch ends with its slowest pixel, so a large GPU needs many times what it runs at once. */
static const double DEVICE_TILE_PIXELS = 1 << 25;
static const double MIN_TILES = 48, MIN_TILES_PER_WORKER = 3, MIN_TILES_WITH_LARGE_DEVICE = 8;

enum {
    PREVIEW_PIXELS = 64,
    PREVIEW_ITERATIONS = 512,
    FLOPS_PER_ITERATION = 7
};

static size_t default_tile_rows(const struct incr_mandelbrot_tile *whole, bool has_device)
{
    const double workers = starpu_worker_get_count();
    double rows = whole->rows / (workers * TILES_PER_WORKER);
    if (has_device)
        rows = fmax(rows, DEVICE_TILE_PIXELS / whole->width);
    const double min_tiles = has_device && incr_large_device_units()
                                 ? MIN_TILES_WITH_LARGE_DEVICE
                                 : fmax(MIN_TILES, workers * MIN_TILES_PER_WORKER);
    return (size_t)ceil(fmin(rows, whole->rows / min_tiles));
}

/* Nothing in a tile's size shows what it costs, and beside a large GPU one dear tile on a core can
 * outlast the whole picture. A glance at its first and last rows gives the scheduler a hint. */
static double preview_flops(const struct incr_mandelbrot_tile *tile)
{
    struct incr_mandelbrot_tile preview = *tile;
    preview.rows = 1;
    preview.width = PREVIEW_PIXELS;
    preview.max_iterations = fmin(tile->max_iterations, PREVIEW_ITERATIONS);
    if (tile->is_single)
        preview.view.floats[INCR_VIEW_STEP_X] *= (float)tile->width / PREVIEW_PIXELS;
    else
        preview.view.doubles[INCR_VIEW_STEP_X] *= (double)tile->width / PREVIEW_PIXELS;

    uint32_t counts[2 * PREVIEW_PIXELS];
    incr_mandelbrot_cpu(incr_simd_best(), &preview, counts);
    preview.first_row += tile->rows - 1;
    incr_mandelbrot_cpu(incr_simd_best(), &preview, counts + PREVIEW_PIXELS);
    double iterations = 0;
    for (size_t i = 0; i < 2 * PREVIEW_PIXELS; i++)
        iterations += 1 + (counts[i] < preview.max_iterations ? counts[i] : tile->max_iterations);
    return FLOPS_PER_ITERATION * iterations / (2 * PREVIEW_PIXELS) * tile->rows * tile->width;
}

static void submit_tile(struct starpu_codelet *codelet, struct incr_mandelbrot_tile *tile,
                        starpu_data_handle_t counts)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = counts;
    task->flops = preview_flops(tile);
    task->cl_arg = tile;
    task->cl_arg_size = sizeof *tile;
    incr_submit(task);
    /* These rows can travel home while others are computed. */
    starpu_data_wont_use(counts);
}

struct incr_run incr_image_render(struct incr_image *image, size_t *tile_rows)
{
    const struct incr_mandelbrot_tile *whole = &image->whole;
    const struct incr_codelet_spec spec = incr_mandelbrot_spec(whole->is_single);
    struct starpu_codelet *codelet = incr_require_codelet(&spec);
    const struct incr_tiling tiling = incr_tiling(
        whole->rows, whole->width * sizeof *image->counts,
        *tile_rows ? *tile_rows : default_tile_rows(whole, codelet->where & STARPU_OPENCL));
    *tile_rows = tiling.tile_items;

    struct incr_mandelbrot_tile *tiles = incr_allocate(tiling.tiles, sizeof *tiles);
    starpu_data_handle_t *handles = incr_allocate(tiling.tiles, sizeof(starpu_data_handle_t));
    for (size_t t = 0; t < tiling.tiles; t++) {
        tiles[t] = *whole;
        tiles[t].first_row = (uint32_t)(t * tiling.tile_items);
        tiles[t].rows = (uint32_t)incr_tile_length(&tiling, t);
        uint32_t *counts = image->counts + (size_t)tiles[t].first_row * whole->width;
        starpu_vector_data_register(&handles[t], STARPU_MAIN_RAM, (uintptr_t)counts,
                                    tiles[t].rows * whole->width, sizeof *counts);
    }

    incr_run_begin();
    for (size_t t = 0; t < tiling.tiles; t++)
        submit_tile(codelet, &tiles[t], handles[t]);
    incr_wait_for_tasks(tiling.tiles, "computing");
    incr_fetch_home(handles, tiling.tiles);
    const struct incr_run run = incr_run_end();

    incr_unregister_all(handles, tiling.tiles);
    free(handles);
    free(tiles);
    incr_codelet_destroy(codelet);
    return run;
}
