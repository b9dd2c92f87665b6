/* Computes the picture as one task for each band of rows. */
#include "apps/mandelbrot/image.h"

#include "apps/common/memory.h"
#include "apps/common/tiling.h"

#include <math.h>
#include <stdlib.h>

/* Tiles differ a thousandfold in cost, so workers need many each to end together. */
static const double TILES_PER_WORKER = 64;
static const double MIN_TILES_PER_WORKER = 8;
/* A large GPU runs about this many work-items at once. */
static const double DEVICE_FILLING_PIXELS = 1 << 18;

static size_t default_tile_rows(const struct incr_mandelbrot_tile *whole, bool has_device)
{
    const double rows_per_worker = (double)whole->rows / starpu_worker_get_count();
    double rows = rows_per_worker / TILES_PER_WORKER;
    if (has_device)
        rows = fmax(rows, DEVICE_FILLING_PIXELS / whole->width);
    return (size_t)ceil(fmin(rows, rows_per_worker / MIN_TILES_PER_WORKER));
}

static void submit_tile(struct starpu_codelet *codelet, struct incr_mandelbrot_tile *tile,
                        starpu_data_handle_t counts)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->handles[0] = counts;
    task->cl_arg = tile;
    task->cl_arg_size = sizeof *tile;
    incr_submit(task);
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

    incr_bring_home(handles, tiling.tiles);
    free(handles);
    free(tiles);
    incr_codelet_destroy(codelet);
    return run;
}
