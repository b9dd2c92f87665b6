/* Filling and gathering, one band of layers at a time, so that no rank holds the whole grid. */
#include "codelets/grid/cells.h"
#include "codelets/grid/ledger.h"

#include <errno.h>
#include <stdlib.h>

/* Layers that all lie in one row of tiles. */
struct band {
    struct incr_region region;
    size_t first, count;
    size_t first_tile, end_tile;
};

static int64_t layer_bytes(const struct incr_geometry *geometry)
{
    const int64_t rows = geometry->dimensions == 3 ? geometry->size[1] : 1;
    return geometry->size[0] * rows * (int64_t)geometry->cell_bytes;
}

static int64_t most_layers(const struct incr_geometry *geometry)
{
    return (INCR_PART_BYTES - 1) / layer_bytes(geometry) + 1;
}

static size_t band_bytes(const struct incr_geometry *geometry)
{
    return (size_t)(most_layers(geometry) * layer_bytes(geometry));
}

/* Goes from a band of zeros to the first, and so on. Returns false after the last. */
static bool next_band(const struct incr_geometry *geometry, struct band *band)
{
    const int axis = geometry->dimensions - 1;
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

static int fill(struct incr_grid *grid, int field, int parity, incr_grid_layers *provide,
                void *context)
{
    incr_ledger_wait(&grid->ledger, 0);
    void *cells = incr_cells_allocate(grid, band_bytes(&grid->geometry));
    if (!cells)
        return -ENOMEM;
    for (struct band band = {0}; next_band(&grid->geometry, &band);) {
        const size_t first = STARPU_MAX(band.first_tile, grid->first_tile);
        const size_t end = STARPU_MIN(band.end_tile, grid->end_tile);
        if (first < end)
            provide(cells, band.first, band.count, context);
        for (size_t number = first; number < end; number++) {
            const struct incr_tile *tile = grid->tiles[number];
            const struct incr_copy copy = {incr_overlap(&tile->region, &band.region),
                                           incr_packed_layout(&band.region), tile->layout, false};
            incr_tile_write(tile, field, parity, &copy, cells);
        }
    }
    free(cells);
    return 0;
}

int incr_grid_fill_field(struct incr_grid *grid, int field, incr_grid_layers *provide,
                         void *context)
{
    if (!incr_has_field(grid, field, "incr_grid_fill_field"))
        return -EINVAL;
    const int status = fill(grid, field, incr_parity(grid), provide, context);
    if (status != 0)
        return status;
    struct incr_field *filled = &grid->fields.list[field];
    if (filled->past != INCR_PAST_FILLED)
        filled->past = INCR_PAST_NONE;
    filled->last_change = 0;
    return incr_team_status(&grid->team, incr_cells_publish(grid, field));
}

int incr_grid_fill_previous(struct incr_grid *grid, int field, incr_grid_layers *provide,
                            void *context)
{
    if (!incr_has_field(grid, field, "incr_grid_fill_previous"))
        return -EINVAL;
    struct incr_field *filled = &grid->fields.list[field];
    if (!(filled->flags & INCR_GRID_PREVIOUS))
        return incr_team_agree(&grid->team, -EINVAL,
                               "incr_grid_fill_previous: the field %s lacks INCR_GRID_PREVIOUS",
                               filled->name);
    const int status = fill(grid, field, !incr_parity(grid), provide, context);
    if (status == 0)
        filled->past = INCR_PAST_FILLED;
    return status;
}

int incr_grid_fill(struct incr_grid *grid, incr_grid_layers *provide, void *context)
{
    return incr_grid_fill_field(grid, 0, provide, context);
}

/* Brings one tile's piece of the band into `cells` on rank 0, which have room for a message after
 * the band. */
static void gather_piece(const struct incr_grid *grid, int field, const struct band *band,
                         size_t number, char *cells)
{
    const struct incr_team *team = &grid->team;
    const struct incr_tile *tile = grid->tiles[number];
    const struct incr_region region = incr_tile_region(&grid->geometry, number);
    const struct incr_region piece = incr_overlap(&region, &band->region);
    const struct incr_copy unpack = {piece, incr_packed_layout(&piece),
                                     incr_packed_layout(&band->region), false};
    char *message = cells + band_bytes(&grid->geometry);
    const size_t message_bytes = (size_t)incr_region_cells(&piece) * grid->geometry.cell_bytes;
    if (tile && team->rank == 0) {
        incr_tile_read(tile, field, incr_parity(grid), &piece, unpack.to, cells);
    } else if (tile) {
        /* Sent unasked, every rank's small pieces would pile up in rank 0's memory. */
        incr_team_receive(team, message, 0, 0);
        incr_tile_read(tile, field, incr_parity(grid), &piece, unpack.from, message);
        incr_team_send(team, message, message_bytes, 0);
    } else if (team->rank == 0) {
        incr_team_send(team, message, 0, incr_owner(grid, number));
        incr_team_receive(team, message, message_bytes, incr_owner(grid, number));
        incr_copy_cells(&unpack, message, cells, grid->geometry.cell_bytes);
    }
}

int incr_grid_gather_field(struct incr_grid *grid, int field, incr_grid_layers *receive,
                           void *context)
{
    if (!incr_has_field(grid, field, "incr_grid_gather_field"))
        return -EINVAL;
    const int status = incr_cells_await(grid);
    if (status != 0)
        return status;
    incr_cells_send_home(grid, field, incr_parity(grid));
    char *cells = incr_cells_allocate(grid, 2 * band_bytes(&grid->geometry));
    if (!cells)
        return -ENOMEM;
    for (struct band band = {0}; next_band(&grid->geometry, &band);) {
        for (size_t number = band.first_tile; number < band.end_tile; number++)
            gather_piece(grid, field, &band, number, cells);
        if (grid->team.rank == 0)
            receive(cells, band.first, band.count, context);
    }
    free(cells);
    return 0;
}

int incr_grid_gather(struct incr_grid *grid, incr_grid_layers *receive, void *context)
{
    return incr_grid_gather_field(grid, 0, receive, context);
}
