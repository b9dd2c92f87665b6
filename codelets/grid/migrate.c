#include "codelets/grid/migrate.h"

#include "codelets/grid/world.h"

#include <errno.h>
#include <string.h>

struct span {
    size_t first, end;
};

static bool holds(struct span span, size_t number)
{
    return number >= span.first && number < span.end;
}

static void drop_tiles(struct incr_grid *grid, struct span among, struct span kept)
{
    for (size_t number = among.first; number < among.end; number++) {
        if (holds(kept, number))
            continue;
        incr_tile_destroy(grid->tiles[number]);
        grid->tiles[number] = NULL;
    }
}

/* Posts a send or a receive for each copy that the tile's next step reads. */
static void post_tile(const struct incr_tile *tile, int rank,
                      void (*post)(starpu_data_handle_t handle, int rank, int64_t tag))
{
    const struct incr_grid *grid = tile->grid;
    for (int field = 0; field < grid->fields.count; field++)
        for (int parity = 0; parity < 2; parity++)
            if (parity == incr_parity(grid) || incr_carries_previous(&grid->fields.list[field]))
                post(tile->cells[field][parity], rank,
                     incr_field_tag(grid, tile->number, field, parity));
}

static void post_transfers(const struct incr_grid *grid, const size_t *split, struct span before,
                           struct span after)
{
    for (size_t number = after.first; number < after.end; number++)
        if (!holds(before, number))
            post_tile(grid->tiles[number], incr_owner(grid, number), incr_world_post_receive);
    for (size_t number = before.first; number < before.end; number++) {
        if (holds(after, number))
            continue;
        post_tile(grid->tiles[number], incr_split_owner(split, incr_grid_rank_count(), number),
                  incr_world_post_send);
        incr_ledger_note_migration(grid->tiles[number]);
    }
}

int incr_migrate(struct incr_grid *grid, const size_t *split)
{
    const struct span before = {grid->first_tile, grid->end_tile};
    const struct span after = {split[incr_grid_rank()], split[incr_grid_rank() + 1]};
    const bool has_room = incr_tiles_create(grid, after.first, after.end);
    if (incr_world_agree(has_room ? 0 : -ENOMEM, "out of memory for more tiles, so none move")) {
        drop_tiles(grid, after, before);
        return -ENOMEM;
    }
    post_transfers(grid, split, before, after);
    for (size_t number = after.first; number < after.end; number++)
        for (int field = 0; !holds(before, number) && field < grid->fields.count; field++)
            incr_tile_pack(grid->tiles[number], field, incr_parity(grid));
    drop_tiles(grid, before, after);

    memcpy(grid->split, split, (size_t)(incr_grid_rank_count() + 1) * sizeof *split);
    grid->first_tile = after.first;
    grid->end_tile = after.end;
    incr_residence_restart(grid);
    return 0;
}
