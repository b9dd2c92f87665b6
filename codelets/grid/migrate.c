#include "codelets/grid/migrate.h"

#include "codelets/grid/free_memory.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/residence.h"

#include <errno.h>
#include <math.h>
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

size_t incr_tiles_lacking(const struct incr_grid *grid, const uint64_t *split, int rank)
{
    const size_t first = STARPU_MAX(grid->split[rank], split[rank]);
    const size_t end = STARPU_MIN(grid->split[rank + 1], split[rank + 1]);
    return split[rank + 1] - split[rank] - (end > first ? end - first : 0);
}

/* Linux grants more memory than it has, and kills the process that then uses it. */
static int check_memory(const struct incr_grid *grid, const uint64_t *split)
{
    const struct incr_team *team = &grid->team;
    const struct incr_free_memory memory = incr_free_memory();
    double free_bytes = fmin(memory.group_bytes, memory.process_bytes), machine_bytes = 0;
    double bytes = incr_tile_bytes(grid) * (double)incr_tiles_lacking(grid, split, team->rank);
    const double *machines = incr_team_numbers(team, team->machine);
    for (int rank = 0; rank < team->count; rank++)
        if (machines[rank] == team->machine)
            machine_bytes += incr_tile_bytes(grid) * (double)incr_tiles_lacking(grid, split, rank);
    if (machine_bytes > memory.machine_bytes) {
        bytes = machine_bytes;
        free_bytes = memory.machine_bytes;
    }
    return incr_team_agree(team, bytes > free_bytes ? -ENOMEM : 0,
                           "%s: not enough memory for the tiles where rank %d runs: %.2f GiB "
                           "needed, %.2f GiB available",
                           grid->stencil->name, team->rank, bytes / 0x1p30, free_bytes / 0x1p30);
}

int incr_make_tiles(struct incr_grid *grid, const uint64_t *split)
{
    if (check_memory(grid, split) != 0)
        return -ENOMEM;
    const struct span wanted = {split[grid->team.rank], split[grid->team.rank + 1]};
    const bool has_room = incr_tiles_create(grid, wanted.first, wanted.end);
    if (incr_team_agree(&grid->team, has_room ? 0 : -ENOMEM, "out of memory for the tiles") == 0)
        return 0;
    drop_tiles(grid, wanted, (struct span){grid->first_tile, grid->end_tile});
    return -ENOMEM;
}

void incr_take_split(struct incr_grid *grid, const uint64_t *split)
{
    memcpy(grid->split, split, (size_t)(grid->team.count + 1) * sizeof *split);
    grid->first_tile = split[grid->team.rank];
    grid->end_tile = split[grid->team.rank + 1];
}

/* Posts a send or a receive for each copy that the tile's next step reads. */
static void post_tile(const struct incr_tile *tile, int rank, incr_team_post *post)
{
    const struct incr_grid *grid = tile->grid;
    for (int field = 0; field < grid->fields.count; field++)
        for (int parity = 0; parity < 2; parity++)
            if (parity == incr_parity(grid) || incr_carries_previous(&grid->fields.list[field]))
                post(&grid->team, tile->cells[field][parity], rank,
                     incr_field_tag(grid, tile->number, field, parity));
}

static void post_transfers(const struct incr_grid *grid, const uint64_t *split, struct span before,
                           struct span after)
{
    for (size_t number = after.first; number < after.end; number++)
        if (!holds(before, number))
            post_tile(grid->tiles[number], incr_owner(grid, number), incr_team_post_receive);
    for (size_t number = before.first; number < before.end; number++) {
        if (holds(after, number))
            continue;
        post_tile(grid->tiles[number], incr_split_owner(split, grid->team.count, number),
                  incr_team_post_send);
        incr_ledger_note_migration(grid->tiles[number]);
    }
}

int incr_migrate(struct incr_grid *grid, const uint64_t *split)
{
    const struct span before = {grid->first_tile, grid->end_tile};
    const struct span after = {split[grid->team.rank], split[grid->team.rank + 1]};
    if (incr_make_tiles(grid, split) != 0)
        return -ENOMEM;
    post_transfers(grid, split, before, after);
    for (size_t number = after.first; number < after.end; number++)
        for (int field = 0; !holds(before, number) && field < grid->fields.count; field++)
            incr_tile_pack(grid->tiles[number], field, incr_parity(grid));
    drop_tiles(grid, before, after);

    incr_take_split(grid, split);
    incr_residence_restart(grid);
    return 0;
}
