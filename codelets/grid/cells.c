#include "codelets/grid/cells.h"

#include "codelets/grid/ledger.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <stdlib.h>

void incr_cells_send_home(const struct incr_grid *grid, int field, int parity)
{
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        starpu_data_prefetch_on_node(grid->tiles[number]->cells[field][parity], STARPU_MAIN_RAM, 1);
}

/* Goes from a part of zeros to the tile's first, and so on. Returns false after the last. */
static bool next_part(const struct incr_tile *tile, struct incr_region *part)
{
    const struct incr_region *whole = &tile->region;
    if (part->count[0] == 0) {
        *part = *whole;
    } else if ((part->first[1] += part->count[1]) == whole->first[1] + whole->count[1]) {
        part->first[1] = whole->first[1];
        part->first[2] += part->count[2];
    }
    const int64_t rows = (INCR_PART_BYTES - 1) / (whole->count[0] * (int64_t)tile->cell_bytes) + 1;
    part->count[1] = rows;
    part->count[2] = STARPU_MAX(rows / whole->count[1], (int64_t)1);
    *part = incr_overlap(part, whole);
    return part->count[2] > 0;
}

bool incr_cells_pass(const struct incr_grid *grid, int field, int parity,
                     enum starpu_data_access_mode mode, incr_part_handler *handle, void *context)
{
    const size_t longest_row = (size_t)incr_tile_region(&grid->geometry, 0).count[0];
    void *cells = malloc(INCR_PART_BYTES + longest_row * grid->geometry.cell_bytes);
    if (!cells)
        return false;
    incr_cells_send_home(grid, field, parity);
    for (size_t number = grid->first_tile; number < grid->end_tile; number++) {
        const struct incr_tile *tile = grid->tiles[number];
        for (struct incr_region part = {0}; next_part(tile, &part);) {
            const struct incr_layout packed = incr_packed_layout(&part);
            if (mode == STARPU_R)
                incr_tile_read(tile, field, parity, &part, packed, cells);
            handle(cells, &part, context);
            if (mode == STARPU_W)
                incr_tile_write(tile, field, parity,
                                &(struct incr_copy){part, packed, tile->layout, false}, cells);
        }
    }
    free(cells);
    return true;
}

int incr_cells_await(struct incr_grid *grid)
{
    incr_ledger_wait(&grid->ledger, 0);
    const int status = incr_ledger_share_failure(grid);
    if (status != 0 && grid->team.rank == 0)
        incr_kit_message("%s: the cells were lost when a step failed", grid->stencil->name);
    return status;
}

void *incr_cells_allocate(const struct incr_grid *grid, size_t size_bytes)
{
    void *memory = malloc(size_bytes);
    if (incr_team_agree(&grid->team, memory ? 0 : -ENOMEM, "out of memory for some cells") == 0)
        return memory;
    free(memory);
    return NULL;
}

/* Puts a tile's edge straight into its neighbour's halo, through `cells`. */
static void hand_on(const struct incr_grid *grid, int field, size_t number, int direction,
                    void *cells)
{
    struct incr_neighbour neighbour;
    if (!incr_find_neighbour(&grid->geometry, number, direction, &neighbour))
        return;
    const struct incr_tile *from = grid->tiles[number], *to = grid->tiles[neighbour.tile];
    if (!from && !to)
        return;
    const struct incr_region edge = incr_edge_region(&grid->geometry, number, direction);
    const struct incr_copy copy = {
        edge, incr_packed_layout(&edge), incr_halo_layout(&grid->geometry, number, direction),
        incr_flips_sign(&grid->fields.list[field], neighbour.mirrored_axes)};
    const size_t size_bytes = (size_t)copy.from.length * grid->geometry.cell_bytes;
    if (from)
        incr_tile_read(from, field, 0, &edge, copy.from, cells);
    else
        incr_team_receive(&grid->team, cells, size_bytes, incr_owner(grid, number));
    if (to)
        incr_tile_write(to, field, 0, &copy, cells);
    else
        incr_team_send(&grid->team, cells, size_bytes, incr_owner(grid, neighbour.tile));
}

/* All ranks take the edges in one order, so none waits for a rank that waits for it. */
static int set_constant_halos(const struct incr_grid *grid, int field)
{
    const int64_t halo_cells = incr_halo_cells(&grid->geometry);
    void *cells = incr_cells_allocate(grid, (size_t)halo_cells * grid->geometry.cell_bytes);
    if (!cells)
        return -ENOMEM;
    for (size_t number = 0; number < incr_tile_count(&grid->geometry); number++)
        for (int direction = 0; direction < INCR_DIRECTIONS; direction++)
            hand_on(grid, field, number, direction, cells);
    free(cells);
    return 0;
}

int incr_cells_publish(const struct incr_grid *grid, int field)
{
    const struct incr_field *written = &grid->fields.list[field];
    for (size_t number = grid->first_tile; number < grid->end_tile; number++)
        incr_tile_pack(grid->tiles[number], field, incr_parity(grid));
    return incr_is_constant(written) && !(written->flags & INCR_GRID_NO_HALO)
               ? set_constant_halos(grid, field)
               : 0;
}

int incr_grid_wait(struct incr_grid *grid)
{
    const int parity = incr_parity(grid);
    incr_ledger_wait(&grid->ledger, 0);
    for (int field = 0; field < grid->fields.count; field++)
        incr_cells_send_home(grid, field, parity);
    for (int field = 0; field < grid->fields.count; field++)
        for (size_t number = grid->first_tile; number < grid->end_tile; number++) {
            incr_acquire_cells(grid->tiles[number]->cells[field][parity], STARPU_R);
            starpu_data_release(grid->tiles[number]->cells[field][parity]);
        }
    return incr_cells_await(grid);
}
