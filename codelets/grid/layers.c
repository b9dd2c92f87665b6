/* Filling and gathering, one band of layers at a time, so that no rank holds the whole grid. */
#include "codelets/grid/grid.h"
#include "codelets/grid/world.h"

#include <errno.h>
#include <stdlib.h>

/* Small enough to stay in the processor's cache between the user's function and the tiles. */
static const int64_t BAND_BYTES = 4 << 20;

/* Layers that all lie in one row of tiles. */
struct band {
    struct incr_region region;
    size_t first, count;
    size_t first_tile, end_tile;
};

static int layer_axis(const struct incr_geometry *geometry)
{
    return geometry->dimensions - 1;
}

static int64_t layer_bytes(const struct incr_geometry *geometry)
{
    const int64_t rows = geometry->dimensions == 3 ? geometry->size[1] : 1;
    return geometry->size[0] * rows * (int64_t)geometry->cell_bytes;
}

static int64_t most_layers(const struct incr_geometry *geometry)
{
    return (BAND_BYTES - 1) / layer_bytes(geometry) + 1;
}

/* Goes from a band of zeros to the first, and so on. Returns false after the last. */
static bool next_band(const struct incr_geometry *geometry, struct band *band)
{
    const int axis = layer_axis(geometry);
    const size_t tiles_per_row = incr_tile_count(geometry) / (size_t)geometry->cuts[axis];
    const int64_t first = (int64_t)(band->first + band->count);
    if (first == geometry->size[axis])
        return false;
    struct incr_region tile = incr_tile_region(geometry, band->first_tile);
    if (first == tile.first[axis] + tile.count[axis]) {
        band->first_tile += tiles_per_row;
        tile = incr_tile_region(geometry, band->first_tile);
    }
    band->end_tile = band->first_tile + tiles_per_row;
    band->region = (struct incr_region){.count = {geometry->size[0], geometry->size[1], 1}};
    band->region.first[axis] = first;
    band->region.count[axis] =
        STARPU_MIN(most_layers(geometry), tile.first[axis] + tile.count[axis] - first);
    band->first = (size_t)first;
    band->count = (size_t)band->region.count[axis];
    return true;
}

/* Room for `count` bands on every rank, or NULL on every rank. */
static char *allocate_bands(const struct incr_geometry *geometry, size_t count)
{
    char *memory = malloc(count * (size_t)(most_layers(geometry) * layer_bytes(geometry)));
    if (incr_world_agree(memory ? 0 : -ENOMEM, "out of memory for a layer of the grid") == 0)
        return memory;
    free(memory);
    return NULL;
}

static void fill_tile(const struct incr_tile *tile, const struct band *band, const void *cells)
{
    const int parity = incr_parity(tile->grid);
    const struct incr_copy copy = {incr_overlap(&tile->region, &band->region),
                                   incr_packed_layout(&band->region), tile->layout};
    incr_copy_cells(&copy, cells, incr_tile_acquire(tile, parity, STARPU_RW), tile->cell_bytes);
    starpu_data_release(tile->cells[parity]);
}

int incr_grid_fill(struct incr_grid *grid, incr_grid_layers *provide, void *context)
{
    incr_ledger_wait(&grid->ledger, 0);
    char *cells = allocate_bands(&grid->geometry, 1);
    if (!cells)
        return -ENOMEM;
    for (struct band band = {0}; next_band(&grid->geometry, &band);) {
        const size_t first = STARPU_MAX(band.first_tile, grid->first_tile);
        const size_t end = STARPU_MIN(band.end_tile, grid->end_tile);
        if (first < end)
            provide(cells, band.first, band.count, context);
        for (size_t number = first; number < end; number++)
            fill_tile(grid->tiles[number], &band, cells);
    }
    free(cells);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        incr_tile_pack(grid->tiles[number], incr_parity(grid));
    grid->has_previous = false;
    grid->last_change = 0;
    return incr_world_agree(0, NULL);
}

static void read_tile(const struct incr_tile *tile, const struct incr_region *piece,
                      struct incr_layout layout, void *cells)
{
    const int parity = incr_parity(tile->grid);
    const struct incr_copy copy = {*piece, tile->layout, layout};
    incr_copy_cells(&copy, incr_tile_acquire(tile, parity, STARPU_R), cells, tile->cell_bytes);
    starpu_data_release(tile->cells[parity]);
}

/* Brings one tile's piece of the band into `cells` on rank 0. */
static void gather_piece(const struct incr_grid *grid, const struct band *band, size_t number,
                         void *cells, void *message)
{
    const struct incr_tile *tile = grid->tiles[number];
    const struct incr_region region = incr_tile_region(&grid->geometry, number);
    const struct incr_region piece = incr_overlap(&region, &band->region);
    const struct incr_copy unpack = {piece, incr_packed_layout(&piece),
                                     incr_packed_layout(&band->region)};
    const size_t message_bytes = (size_t)incr_region_cells(&piece) * grid->geometry.cell_bytes;
    if (tile && incr_grid_rank() == 0) {
        read_tile(tile, &piece, unpack.to, cells);
    } else if (tile) {
        /* Sent unasked, every rank's tiles would pile up in rank 0's memory. */
        incr_world_receive(message, 1, 0);
        read_tile(tile, &piece, unpack.from, message);
        incr_world_send(message, message_bytes, 0);
    } else if (incr_grid_rank() == 0) {
        incr_world_send("?", 1, incr_owner(grid, number));
        incr_world_receive(message, message_bytes, incr_owner(grid, number));
        incr_copy_cells(&unpack, message, cells, grid->geometry.cell_bytes);
    }
}

int incr_grid_gather(struct incr_grid *grid, incr_grid_layers *receive, void *context)
{
    const struct incr_geometry *geometry = &grid->geometry;
    incr_grid_wait(grid);
    char *cells = allocate_bands(geometry, 2);
    if (!cells)
        return -ENOMEM;
    char *message = cells + most_layers(geometry) * layer_bytes(geometry);
    for (struct band band = {0}; next_band(geometry, &band);) {
        for (size_t number = band.first_tile; number < band.end_tile; number++)
            gather_piece(grid, &band, number, cells, message);
        if (incr_grid_rank() == 0)
            receive(cells, band.first, band.count, context);
    }
    free(cells);
    return 0;
}
