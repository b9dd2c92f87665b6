/* Computes the picture as one task for each band of rows. */
#include "apps/mandelbrot/image.h"

#include "apps/common/tiling.h"

#include <math.h>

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

static double describe_tile(void *arg, size_t first, size_t count)
{
    struct incr_mandelbrot_tile *tile = arg;
    tile->first_row = (uint32_t)first;
    tile->rows = (uint32_t)count;
    return preview_flops(tile);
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
    const struct incr_loop_spec loop = incr_mandelbrot_loop(whole, image->counts);
    const struct incr_run run = incr_run_tiles(codelet, &loop, &tiling, describe_tile);
    incr_codelet_destroy(codelet);
    return run;
}
