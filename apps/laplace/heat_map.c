#include "apps/laplace/heat_map.h"

#include "apps/common/memory.h"
#include "apps/common/picture.h"
#include "apps/common/real.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_SIDE_PIXELS = 2048,
    CHANNELS = 3,
    SHADES = 6
};

/* Ever lighter, so that the order of values survives printing in grey. */
static const uint8_t shades[SHADES][CHANNELS] = {
    {12, 12, 52}, {74, 24, 120}, {160, 44, 112}, {226, 92, 60}, {250, 172, 40}, {254, 250, 190},
};

struct heat_map {
    struct input grid;
    double lowest, highest;
    size_t pixel_cells; /* along a side */
    size_t width, height;
    double *sums; /* for each pixel, of its cells scaled to between 0 and 1 */
};

static size_t divide_up(size_t a, size_t b)
{
    return (a + b - 1) / b;
}

struct heat_map *heat_map_start(const struct input *input, double lowest, double highest)
{
    struct heat_map *map = incr_allocate(1, sizeof *map);
    const size_t side = input->rows > input->columns ? input->rows : input->columns;
    const size_t pixel_cells = divide_up(side, MAX_SIDE_PIXELS);
    *map = (struct heat_map){*input,
                             lowest,
                             highest,
                             pixel_cells,
                             .width = divide_up(input->columns, pixel_cells),
                             .height = divide_up(input->rows, pixel_cells)};
    map->sums = incr_allocate(map->width * map->height, sizeof *map->sums);
    return map;
}

void heat_map_add(struct heat_map *map, const void *cells, size_t first, size_t count)
{
    const size_t columns = map->grid.columns;
    const double half_range = map->highest / 2 - map->lowest / 2; /* which cannot overflow */
    for (size_t row = 0; half_range > 0 && row < count; row++) {
        double *sums = map->sums + (first + row) / map->pixel_cells * map->width;
        for (size_t column = 0; column < columns; column++) {
            const double cell =
                incr_real_get(cells, map->grid.single_precision, row * columns + column);
            sums[column / map->pixel_cells] += (cell / 2 - map->lowest / 2) / half_range;
        }
    }
}

/* The last pixel along a side may have fewer. */
static double cells_in_pixel(const struct heat_map *map, size_t pixel, size_t side_cells)
{
    return fmin((double)map->pixel_cells, (double)(side_cells - pixel * map->pixel_cells));
}

static void paint_row(size_t row, uint8_t *rgb, const void *context)
{
    const struct heat_map *map = context;
    for (size_t x = 0; x < map->width; x++) {
        const double cells =
            cells_in_pixel(map, row, map->grid.rows) * cells_in_pixel(map, x, map->grid.columns);
        const double shade = map->sums[row * map->width + x] / cells * (SHADES - 1);
        const int below = (int)fmin(shade, SHADES - 2);
        for (int c = 0; c < CHANNELS; c++)
            rgb[CHANNELS * x + c] = (uint8_t)lround(
                shades[below][c] + (shade - below) * (shades[below + 1][c] - shades[below][c]));
    }
}

void heat_map_finish(struct heat_map *map, struct incr_output *output)
{
    incr_picture_write(&(struct incr_picture){map->width, map->height, paint_row, map}, output);
    free(map->sums);
    free(map);
}
