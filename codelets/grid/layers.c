#include "codelets/grid/layers.h"

#include "codelets/grid/world.h"
#include "codelets/kit/message.h"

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

int64_t incr_layer_bytes(const struct incr_geometry *geometry)
{
    const int64_t rows = geometry->dimensions == 3 ? geometry->size[1] : 1;
    return geometry->size[0] * rows * (int64_t)geometry->cell_bytes;
}

static int64_t most_layers(const struct incr_geometry *geometry)
{
    return (BAND_BYTES - 1) / incr_layer_bytes(geometry) + 1;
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
    char *memory = malloc(count * (size_t)(most_layers(geometry) * incr_layer_bytes(geometry)));
    if (incr_world_agree(memory ? 0 : -ENOMEM, "out of memory for a layer of the grid") == 0)
        return memory;
    free(memory);
    return NULL;
}

/* One band on its way into one copy of a field. */
struct filling {
    const struct incr_grid *grid;
    int field, parity;
    struct band band;
    void *cells;
    bool has_cells; /* a rank asks only for the bands that it needs */
    incr_grid_layers *provide;
    void *context;
};

static void fill_region(struct filling *job, const struct incr_tile *tile, struct incr_copy copy)
{
    copy.region = incr_overlap(&copy.region, &job->band.region);
    if (incr_region_cells(&copy.region) == 0)
        return;
    if (!job->has_cells)
        job->provide(job->cells, job->band.first, job->band.count, job->context);
    job->has_cells = true;
    copy.from = incr_packed_layout(&job->band.region);
    starpu_data_handle_t handle = tile->cells[job->field][job->parity];
    incr_copy_cells(&copy, job->cells, incr_acquire_cells(handle, STARPU_RW), tile->cell_bytes);
    starpu_data_release(handle);
}

/* Puts a tile's edges straight into the halos of its neighbours on this rank. */
static void fill_halos_around(struct filling *job, size_t number)
{
    const struct incr_grid *grid = job->grid;
    for (int direction = 0; direction < INCR_DIRECTIONS; direction++) {
        struct incr_neighbour neighbour;
        if (!incr_find_neighbour(&grid->geometry, number, direction, &neighbour) ||
            !grid->tiles[neighbour.tile])
            continue;
        const struct incr_copy copy = {
            .region = incr_edge_region(&grid->geometry, number, direction),
            .to = incr_halo_layout(&grid->geometry, number, direction),
            .negates = incr_flips_sign(&grid->fields.list[job->field], neighbour.mirrored_axes),
        };
        fill_region(job, grid->tiles[neighbour.tile], copy);
    }
}

static void fill_band(struct filling *job)
{
    const struct incr_field *field = &job->grid->fields.list[job->field];
    job->has_cells = false;
    for (size_t number = job->band.first_tile; number < job->band.end_tile; number++) {
        const struct incr_tile *tile = job->grid->tiles[number];
        if (tile)
            fill_region(job, tile, (struct incr_copy){.region = tile->region, .to = tile->layout});
        if (incr_is_constant(field) && !(field->flags & INCR_GRID_NO_HALO))
            fill_halos_around(job, number);
    }
}

static int fill(struct incr_grid *grid, int field, int parity, incr_grid_layers *provide,
                void *context)
{
    incr_ledger_wait(&grid->ledger, 0);
    struct filling job = {grid,
                          field,
                          parity,
                          .cells = allocate_bands(&grid->geometry, 1),
                          .provide = provide,
                          .context = context};
    if (!job.cells)
        return -ENOMEM;
    while (next_band(&grid->geometry, &job.band))
        fill_band(&job);
    free(job.cells);
    return 0;
}

int incr_grid_fill_field(struct incr_grid *grid, int field, incr_grid_layers *provide,
                         void *context)
{
    if (!incr_fields_have(&grid->fields, field, "incr_grid_fill_field"))
        return -EINVAL;
    const int status = fill(grid, field, incr_parity(grid), provide, context);
    if (status != 0)
        return status;
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        incr_tile_pack(grid->tiles[number], field, incr_parity(grid));
    struct incr_field *filled = &grid->fields.list[field];
    if (filled->past != INCR_PAST_FILLED)
        filled->past = INCR_PAST_NONE;
    filled->last_change = 0;
    return incr_world_status(0);
}

int incr_grid_fill_previous(struct incr_grid *grid, int field, incr_grid_layers *provide,
                            void *context)
{
    if (!incr_fields_have(&grid->fields, field, "incr_grid_fill_previous"))
        return -EINVAL;
    struct incr_field *filled = &grid->fields.list[field];
    if (!(filled->flags & INCR_GRID_PREVIOUS))
        return incr_world_agree(-EINVAL,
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

/* One copy of a field on its way to rank 0. */
struct gathering {
    const struct incr_grid *grid;
    int field, parity;
    struct band band;
    void *cells, *message;
};

static void read_tile(const struct gathering *job, const struct incr_tile *tile,
                      const struct incr_region *piece, struct incr_layout layout, void *cells)
{
    starpu_data_handle_t handle = tile->cells[job->field][job->parity];
    const struct incr_copy copy = {*piece, tile->layout, layout, false};
    incr_copy_cells(&copy, incr_acquire_cells(handle, STARPU_R), cells, tile->cell_bytes);
    starpu_data_release(handle);
}

/* Brings one tile's piece of the band into `cells` on rank 0. */
static void gather_piece(const struct gathering *job, size_t number)
{
    const struct incr_grid *grid = job->grid;
    const struct incr_tile *tile = grid->tiles[number];
    const struct incr_region region = incr_tile_region(&grid->geometry, number);
    const struct incr_region piece = incr_overlap(&region, &job->band.region);
    const struct incr_copy unpack = {piece, incr_packed_layout(&piece),
                                     incr_packed_layout(&job->band.region), false};
    const size_t message_bytes = (size_t)incr_region_cells(&piece) * grid->geometry.cell_bytes;
    if (tile && incr_grid_rank() == 0) {
        read_tile(job, tile, &piece, unpack.to, job->cells);
    } else if (tile) {
        /* Sent unasked, every rank's tiles would pile up in rank 0's memory. */
        incr_world_receive(job->message, 1, 0);
        read_tile(job, tile, &piece, unpack.from, job->message);
        incr_world_send(job->message, message_bytes, 0);
    } else if (incr_grid_rank() == 0) {
        incr_world_send("?", 1, incr_owner(grid, number));
        incr_world_receive(job->message, message_bytes, incr_owner(grid, number));
        incr_copy_cells(&unpack, job->message, job->cells, grid->geometry.cell_bytes);
    }
}

/* Without this, each tile would leave its device only when it is read. */
static void send_home(const struct incr_grid *grid, int field, int parity)
{
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        starpu_data_prefetch_on_node(grid->tiles[number]->cells[field][parity], STARPU_MAIN_RAM, 1);
}

static int end_steps(struct incr_grid *grid)
{
    incr_ledger_wait(&grid->ledger, 0);
    const int status = incr_ledger_share_failure(&grid->ledger);
    if (status != 0 && incr_grid_rank() == 0)
        incr_kit_message("%s: the cells were lost when a step failed", grid->stencil->name);
    return status;
}

int incr_layers_gather(struct incr_grid *grid, int field, int parity, incr_grid_layers *receive,
                       void *context)
{
    const struct incr_geometry *geometry = &grid->geometry;
    const int status = end_steps(grid);
    if (status != 0)
        return status;
    send_home(grid, field, parity);
    char *cells = allocate_bands(geometry, 2);
    if (!cells)
        return -ENOMEM;
    struct gathering job = {grid, field, parity, .cells = cells,
                            .message = cells + most_layers(geometry) * incr_layer_bytes(geometry)};
    while (next_band(geometry, &job.band)) {
        for (size_t number = job.band.first_tile; number < job.band.end_tile; number++)
            gather_piece(&job, number);
        if (incr_grid_rank() == 0)
            receive(cells, job.band.first, job.band.count, context);
    }
    free(cells);
    return 0;
}

int incr_grid_gather_field(struct incr_grid *grid, int field, incr_grid_layers *receive,
                           void *context)
{
    if (!incr_fields_have(&grid->fields, field, "incr_grid_gather_field"))
        return -EINVAL;
    return incr_layers_gather(grid, field, incr_parity(grid), receive, context);
}

int incr_grid_gather(struct incr_grid *grid, incr_grid_layers *receive, void *context)
{
    return incr_grid_gather_field(grid, 0, receive, context);
}

int incr_grid_wait(struct incr_grid *grid)
{
    const int parity = incr_parity(grid);
    incr_ledger_wait(&grid->ledger, 0);
    for (int field = 0; field < grid->fields.count; field++)
        send_home(grid, field, parity);
    for (int field = 0; field < grid->fields.count; field++)
        for (size_t number = grid->first_tile; number < grid->end_tile; number++) {
            incr_acquire_cells(grid->tiles[number]->cells[field][parity], STARPU_R);
            starpu_data_release(grid->tiles[number]->cells[field][parity]);
        }
    return end_steps(grid);
}
