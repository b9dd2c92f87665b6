#include "codelets/grid/balance.h"

#include "codelets/grid/crew.h"
#include "codelets/grid/grid.h"
#include "codelets/grid/migrate.h"
#include "codelets/grid/world.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Several tiles for each worker keep it busy while halos travel. */
static const double TILES_PER_CORE = 4, TILES_PER_ACCELERATOR = 16, MIN_TILES_PER_RANK = 2;
/* On a smaller tile, StarPU's own work on a task is no longer small beside the stencil's. */
static const double MIN_CORE_TILE_BYTES = 512 << 10, MIN_ACCELERATOR_TILE_BYTES = 64 << 20;
/* Until a migration is timed: allocating, leaving a device and crossing the network. */
static const double MOVE_BYTES_PER_S = 1e9, MOVE_TILE_S = 2e-4, MOVE_PAUSE_S = 2e-3;

/* A bad split costs every step, so reviews start early. Their gaps then double up to the most. */
enum {
    FIRST_REVIEW_STEPS = 4,
    MAX_REVIEW_GAP_STEPS = 64
};

/* What a rank tells the others. */
struct incr_rank_state {
    struct incr_crew crew;
    double move_tile_s;
};

bool incr_balance_init(struct incr_balance *balance, const struct incr_grid_spec *spec)
{
    const size_t rank_count = (size_t)incr_grid_rank_count();
    *balance = (struct incr_balance){
        .is_on = rank_count > 1 && !spec->fixed_split,
        .review_at_step = FIRST_REVIEW_STEPS,
        .review_gap_steps = FIRST_REVIEW_STEPS,
        .states = calloc(rank_count, sizeof *balance->states),
        .paces = calloc(rank_count, sizeof *balance->paces),
        .proposal = calloc(rank_count + 1, sizeof *balance->proposal),
    };
    return balance->states && balance->paces && balance->proposal;
}

void incr_balance_destroy(struct incr_balance *balance)
{
    free(balance->states);
    free(balance->paces);
    free(balance->proposal);
}

bool incr_shares_are_valid(const double *shares)
{
    double total = 0;
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        total += shares[rank] >= 0 ? shares[rank] : NAN;
    return total > 0 && isfinite(total);
}

static void share_states(const struct incr_grid *grid)
{
    const struct incr_rank_state own = {incr_crew_of(grid, INCR_ANY_NODE),
                                        grid->balance.move_tile_s};
    grid->balance.states[incr_grid_rank()] = own;
    incr_world_share(grid->balance.states, sizeof own);
}

int64_t incr_balance_wanted_tiles(struct incr_grid *grid)
{
    share_states(grid);
    const int rank_count = incr_grid_rank_count();
    double cores = 0, accelerators = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        cores += grid->balance.states[rank].crew.cores;
        accelerators += grid->balance.states[rank].crew.accelerators;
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

static struct incr_crew all_timed_workers(const struct incr_balance *balance)
{
    struct incr_crew timed = {0};
    for (int rank = 0; rank < incr_grid_rank_count(); rank++) {
        const struct incr_crew *crew = &balance->states[rank].crew;
        timed.cores += crew->learned.core_tiles_per_s > 0 ? crew->cores : 0;
        timed.accelerators += crew->learned.device_tiles_per_s > 0 ? crew->accelerators : 0;
        timed.learned.core_tiles_per_s += crew->learned.core_tiles_per_s;
        timed.learned.device_tiles_per_s += crew->learned.device_tiles_per_s;
    }
    return timed;
}

static void propose(const struct incr_grid *grid, size_t *split)
{
    const struct incr_balance *balance = &grid->balance;
    const struct incr_crew timed = all_timed_workers(balance);
    for (int rank = 0; rank < incr_grid_rank_count(); rank++) {
        const struct incr_crew *crew = &balance->states[rank].crew;
        balance->paces[rank] = incr_crew_is_timed(crew)
                                   ? crew->learned
                                   : incr_crew_guess(crew, &timed, &grid->geometry);
    }
    incr_split_by_paces(split, incr_grid_rank_count(), incr_tile_count(&grid->geometry),
                        balance->paces);
}

void incr_balance_first_split(struct incr_grid *grid, const double *shares)
{
    if (shares) {
        incr_split_by_shares(grid->split, incr_grid_rank_count(), incr_tile_count(&grid->geometry),
                             shares);
    } else {
        share_states(grid);
        propose(grid, grid->split);
    }
}

static struct incr_move_price price_of_moving(const struct incr_grid *grid)
{
    double tile_s = 0;
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        tile_s = fmax(tile_s, grid->balance.states[rank].move_tile_s);
    if (tile_s == 0)
        tile_s = MOVE_TILE_S + incr_mean_tile_bytes(&grid->geometry) / MOVE_BYTES_PER_S;
    return (struct incr_move_price){tile_s, MOVE_PAUSE_S};
}

static bool should_move(const struct incr_grid *grid, size_t steps_left)
{
    const struct incr_balance *balance = &grid->balance;
    share_states(grid);
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        if (incr_grid_tiles_on(grid, rank) > 0 && !incr_crew_is_timed(&balance->states[rank].crew))
            return false;
    propose(grid, balance->proposal);
    return incr_split_pays(grid->split, balance->proposal, incr_grid_rank_count(), balance->paces,
                           price_of_moving(grid), steps_left);
}

static int move_to_proposal(struct incr_grid *grid)
{
    struct incr_balance *balance = &grid->balance;
    const size_t tiles = incr_split_traffic(grid->split, balance->proposal, incr_grid_rank_count());
    if (tiles == 0)
        return 0;
    incr_ledger_wait(&grid->ledger, 0);
    incr_world_agree(0, NULL); /* so that the time is the move's, not the slowest rank's */
    const double start_us = starpu_timing_now();
    const int status = incr_migrate(grid, balance->proposal);
    balance->move_tile_s = 1e-6 * (starpu_timing_now() - start_us) / (double)tiles;
    return status;
}

/* Only the submitting threads meet here: the workers still have half a gap's steps to run. */
size_t incr_balance_review(struct incr_grid *grid, size_t steps_left)
{
    struct incr_balance *balance = &grid->balance;
    if (balance->is_on && grid->steps == balance->review_at_step) {
        const size_t tiles = grid->end_tile - grid->first_tile;
        incr_ledger_wait(&grid->ledger, balance->review_gap_steps / 2 * tiles);
        if (should_move(grid, steps_left) && move_to_proposal(grid) != 0)
            balance->is_on = false;
        balance->review_gap_steps = STARPU_MIN(grid->steps, (size_t)MAX_REVIEW_GAP_STEPS);
        balance->review_at_step += balance->review_gap_steps;
    }
    return balance->is_on ? balance->review_at_step - grid->steps : SIZE_MAX;
}

int incr_grid_move(struct incr_grid *grid, const double *shares)
{
    if (!shares || !incr_shares_are_valid(shares))
        return incr_world_agree(
            -EINVAL, "incr_grid_move: `shares` must be finite, not negative, and not all 0");
    /* A tile takes along only its present cells. */
    grid->last_change = incr_grid_reduce(grid, INCR_GRID_MAX_CHANGE);
    grid->has_previous = false;
    incr_split_by_shares(grid->balance.proposal, incr_grid_rank_count(),
                         incr_tile_count(&grid->geometry), shares);
    return move_to_proposal(grid);
}
