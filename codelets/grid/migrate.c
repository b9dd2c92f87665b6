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

static void post_transfers(const struct incr_grid *grid, const size_t *split, struct span before,
                           struct span after)
{
    const int parity = incr_parity(grid);
    for (size_t number = after.first; number < after.end; number++)
        if (!holds(before, number))
            incr_world_post_receive(grid->tiles[number]->cells[parity], incr_owner(grid, number),
                                    incr_tag(grid, number, INCR_NO_DIRECTION));
    for (size_t number = before.first; number < before.end; number++) {
        if (holds(after, number))
            continue;
        incr_world_post_send(grid->tiles[number]->cells[parity],
                             incr_split_owner(split, incr_grid_rank_count(), number),
                             incr_tag(grid, number, INCR_NO_DIRECTION));
        incr_ledger_note_migration(grid->tiles[number]);
    }
}

int incr_migrate(struct incr_grid *grid, const size_t *split)
{
    const struct span before = {grid->first_tile, grid->end_tile};
    const struct span after = {split[incr_grid_rank()], split[incr_grid_rank() + 1]};
    const bool has_room = incr_tiles_create(grid, after.first, after.end, grid->steps);
    if (incr_world_agree(has_room ? 0 : -ENOMEM, "out of memory for more tiles, so none move")) {
        drop_tiles(grid, after, before);
        return -ENOMEM;
    }
    post_transfers(grid, split, before, after);
    for (size_t number = after.first; number < after.end; number++)
        if (!holds(before, number))
            incr_tile_pack(grid->tiles[number], incr_parity(grid));
    drop_tiles(grid, before, after);

    memcpy(grid->split, split, (size_t)(incr_grid_rank_count() + 1) * sizeof *split);
    grid->first_tile = after.first;
    grid->end_tile = after.end;
    incr_residence_restart(grid);
    return 0;
}
