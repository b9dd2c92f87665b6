#include "codelets/grid/balance.h"

#include "codelets/grid/free_memory.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/migrate.h"
#include "codelets/grid/workers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Several tiles for each worker keep it busy while halos travel. */
static const double TILES_PER_CORE = 4, TILES_PER_ACCELERATOR = 16, MIN_TILES_PER_RANK = 2;
/* On a smaller tile, StarPU's own work on a task is no longer small beside the stencil's. */
static const double MIN_CORE_TILE_BYTES = 512 << 10, MIN_ACCELERATOR_TILE_BYTES = 64 << 20;

/* What a rank tells the others. */
struct incr_rank_state {
    struct incr_workers workers;
    double move_tile_s;
    double room_tiles; /* that it can take beside its own; below 0 if it has too many */
};

bool incr_balance_init(struct incr_grid *grid, const struct incr_grid_spec *spec)
{
    struct incr_balance *balance = &grid->balance;
    const size_t rank_count = (size_t)grid->team.count;
    *balance = (struct incr_balance){
        .is_on = rank_count > 1 && !spec->fixed_split,
        .review_at_step = INCR_FIRST_REVIEW_STEPS,
        .review_gap_steps = INCR_FIRST_REVIEW_STEPS,
        .states = calloc(rank_count, sizeof *balance->states),
        .speeds = calloc(rank_count, sizeof *balance->speeds),
        .proposal = calloc(rank_count + 1, sizeof *balance->proposal),
    };
    return balance->states && balance->speeds && balance->proposal;
}

void incr_balance_destroy(struct incr_balance *balance)
{
    free(balance->states);
    free(balance->speeds);
    free(balance->proposal);
}

bool incr_shares_are_valid(const double *shares, int rank_count)
{
    double total = 0;
    for (int rank = 0; rank < rank_count; rank++)
        total += shares[rank] >= 0 ? shares[rank] : NAN;
    return total > 0 && isfinite(total);
}

/* The ranks of one machine may all grow at once, so each counts on an equal part of what is free.
 */
static double room_tiles(const struct incr_grid *grid)
{
    if (!grid->tiles || grid->team.count == 1)
        return INFINITY;
    const struct incr_free_memory memory = incr_free_memory();
    const double bytes = fmin(memory.process_bytes, memory.group_bytes / grid->team.machine_ranks);
    const double tiles = floor(INCR_USABLE_MEMORY_SHARE * bytes / incr_tile_bytes(grid));
    const int limit_mib = starpu_get_env_number("STARPU_LIMIT_CPU_MEM");
    return limit_mib > 0 ? fmin(tiles, floor(0x1p20 * limit_mib / incr_tile_bytes(grid)) -
                                           (double)incr_own_tiles(grid))
                         : tiles;
}

static void share_states(const struct incr_grid *grid)
{
    const struct incr_rank_state own = {incr_workers_on(grid, INCR_ANY_NODE),
                                        grid->balance.move_tile_s.mean, room_tiles(grid)};
    grid->balance.states[grid->team.rank] = own;
    incr_team_share(&grid->team, grid->balance.states, sizeof own);
}

int64_t incr_balance_wanted_tiles(struct incr_grid *grid)
{
    share_states(grid);
    const int rank_count = grid->team.count;
    double cores = 0, accelerators = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        cores += grid->balance.states[rank].workers.cores;
        accelerators += grid->balance.states[rank].workers.accelerators;
    }
    const double bytes = incr_grid_bytes(&grid->geometry);
    if (rank_count > 1) /* finer, so that the ranks can be balanced closely */
        cores *= 2;
    const double tiles =
        accelerators > 0
            ? fmin(TILES_PER_ACCELERATOR * accelerators, bytes / MIN_ACCELERATOR_TILE_BYTES)
            : fmin(TILES_PER_CORE * cores, bytes / MIN_CORE_TILE_BYTES);
    return (int64_t)fmax(tiles, rank_count > 1 ? MIN_TILES_PER_RANK * rank_count : 1);
}

static void propose(const struct incr_grid *grid)
{
    const struct incr_balance *balance = &grid->balance;
    struct incr_workers timed = {0};
    for (int rank = 0; rank < grid->team.count; rank++)
        incr_workers_add_timed(&timed, &balance->states[rank].workers);
    for (int rank = 0; rank < grid->team.count; rank++) {
        const struct incr_rank_state *state = &balance->states[rank];
        balance->speeds[rank] = incr_workers_speed(&state->workers, &timed);
        balance->speeds[rank].most_tiles =
            0.5 + (double)incr_grid_tiles_on(grid, rank) + state->room_tiles;
    }
    incr_split_by_speeds(balance->proposal, grid->team.count, incr_tile_count(&grid->geometry),
                         balance->speeds);
}

static void note_move(struct incr_balance *balance, double start_us, size_t tiles)
{
    const double time_s = 1e-6 * (starpu_timing_now() - start_us);
    if (tiles > 0 && time_s > 0)
        incr_average_add(&balance->move_tile_s, time_s / (double)tiles);
}

int incr_balance_start(struct incr_grid *grid, const double *shares)
{
    size_t *split = grid->balance.proposal;
    if (shares) {
        incr_split_by_shares(split, grid->team.count, incr_tile_count(&grid->geometry), shares);
    } else {
        share_states(grid);
        propose(grid);
    }
    const double start_us = starpu_timing_now();
    if (incr_make_tiles(grid, split) != 0)
        return -ENOMEM;
    incr_take_split(grid, split);
    /* A move must make tiles too, so this gives the first one a price. */
    note_move(&grid->balance, start_us, incr_own_tiles(grid));
    return 0;
}

static double proposal_cost_s(const struct incr_grid *grid)
{
    const struct incr_balance *balance = &grid->balance;
    double tile_s = 0;
    for (int rank = 0; rank < grid->team.count; rank++)
        tile_s = fmax(tile_s, balance->states[rank].move_tile_s);
    return tile_s * (double)incr_split_traffic(grid->split, balance->proposal, grid->team.count);
}

static bool should_move(const struct incr_grid *grid, size_t steps_left)
{
    const struct incr_balance *balance = &grid->balance;
    share_states(grid);
    for (int rank = 0; rank < grid->team.count; rank++)
        if (incr_grid_tiles_on(grid, rank) > 0 &&
            !incr_workers_are_timed(&balance->states[rank].workers))
            return false;
    propose(grid);
    /* A rank gives up tiles only after it has made its new ones. */
    for (int rank = 0; rank < grid->team.count; rank++)
        if ((double)incr_tiles_lacking(grid, balance->proposal, rank) >
            fmax(0, balance->states[rank].room_tiles))
            return false;
    return incr_split_pays(grid->split, balance->proposal, grid->team.count, balance->speeds,
                           proposal_cost_s(grid), steps_left);
}

static int move_to_proposal(struct incr_grid *grid)
{
    struct incr_balance *balance = &grid->balance;
    const size_t tiles = incr_split_traffic(grid->split, balance->proposal, grid->team.count);
    if (tiles == 0)
        return 0;
    incr_ledger_wait(&grid->ledger, 0);
    incr_team_status(&grid->team, 0); /* so that the time is the move's, not the slowest rank's */
    const double start_us = starpu_timing_now();
    const int status = incr_migrate(grid, balance->proposal);
    note_move(balance, start_us, tiles);
    return status;
}

/* Only the submitting threads meet here: the workers still have half a gap's steps to run. */
size_t incr_balance_review(struct incr_grid *grid, size_t steps_left)
{
    struct incr_balance *balance = &grid->balance;
    if (grid->steps == balance->review_at_step) {
        if (balance->is_on) {
            incr_ledger_wait(&grid->ledger, balance->review_gap_steps / 2 * incr_own_tiles(grid));
            balance->is_on = !should_move(grid, steps_left) || move_to_proposal(grid) == 0;
        }
        balance->review_gap_steps = incr_next_review_gap(balance->review_gap_steps);
        balance->review_at_step += balance->review_gap_steps;
    }
    return balance->review_at_step - grid->steps;
}

int incr_grid_move(struct incr_grid *grid, const double *shares)
{
    if (!shares || !incr_shares_are_valid(shares, grid->team.count))
        return incr_team_agree(
            &grid->team, -EINVAL,
            "incr_grid_move: `shares` must be finite, not negative, and not all 0");
    for (int number = 0; number < grid->fields.count; number++) {
        struct incr_field *field = &grid->fields.list[number];
        if (!incr_carries_previous(field)) { /* its second copy stays behind */
            field->last_change = incr_grid_reduce_field(grid, number, INCR_GRID_MAX_CHANGE);
            field->past = INCR_PAST_NONE;
        }
    }
    incr_split_by_shares(grid->balance.proposal, grid->team.count, incr_tile_count(&grid->geometry),
                         shares);
    return move_to_proposal(grid);
}
