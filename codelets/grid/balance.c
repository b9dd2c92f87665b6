#include "codelets/grid/balance.h"

#include "codelets/grid/grid.h"
#include "codelets/grid/migrate.h"
#include "codelets/grid/workers.h"
#include "codelets/grid/world.h"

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
};

bool incr_balance_init(struct incr_balance *balance, const struct incr_grid_spec *spec)
{
    const size_t rank_count = (size_t)incr_grid_rank_count();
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

bool incr_shares_are_valid(const double *shares)
{
    double total = 0;
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        total += shares[rank] >= 0 ? shares[rank] : NAN;
    return total > 0 && isfinite(total);
}

static void share_states(const struct incr_grid *grid)
{
    const struct incr_rank_state own = {incr_workers_on(grid, INCR_ANY_NODE),
                                        grid->balance.move_tile_s.mean};
    grid->balance.states[incr_grid_rank()] = own;
    incr_world_share(grid->balance.states, sizeof own);
}

int64_t incr_balance_wanted_tiles(struct incr_grid *grid)
{
    share_states(grid);
    const int rank_count = incr_grid_rank_count();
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

static void propose(const struct incr_grid *grid, size_t *split)
{
    const struct incr_balance *balance = &grid->balance;
    struct incr_workers timed = {0};
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        incr_workers_add_timed(&timed, &balance->states[rank].workers);
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        balance->speeds[rank] = incr_workers_speed(&balance->states[rank].workers, &timed);
    incr_split_by_speeds(split, incr_grid_rank_count(), incr_tile_count(&grid->geometry),
                         balance->speeds);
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

void incr_balance_note_move(struct incr_balance *balance, double start_us, size_t tiles)
{
    const double time_s = 1e-6 * (starpu_timing_now() - start_us);
    if (tiles > 0 && time_s > 0)
        incr_average_add(&balance->move_tile_s, time_s / (double)tiles);
}

static double proposal_cost_s(const struct incr_grid *grid)
{
    const struct incr_balance *balance = &grid->balance;
    double tile_s = 0;
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        tile_s = fmax(tile_s, balance->states[rank].move_tile_s);
    return tile_s *
           (double)incr_split_traffic(grid->split, balance->proposal, incr_grid_rank_count());
}

static bool should_move(const struct incr_grid *grid, size_t steps_left)
{
    const struct incr_balance *balance = &grid->balance;
    share_states(grid);
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        if (incr_grid_tiles_on(grid, rank) > 0 &&
            !incr_workers_are_timed(&balance->states[rank].workers))
            return false;
    propose(grid, balance->proposal);
    return incr_split_pays(grid->split, balance->proposal, incr_grid_rank_count(), balance->speeds,
                           proposal_cost_s(grid), steps_left);
}

static int move_to_proposal(struct incr_grid *grid)
{
    struct incr_balance *balance = &grid->balance;
    const size_t tiles = incr_split_traffic(grid->split, balance->proposal, incr_grid_rank_count());
    if (tiles == 0)
        return 0;
    incr_ledger_wait(&grid->ledger, 0);
    incr_world_status(0); /* so that the time is the move's, not the slowest rank's */
    const double start_us = starpu_timing_now();
    const int status = incr_migrate(grid, balance->proposal);
    incr_balance_note_move(balance, start_us, tiles);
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
    if (!shares || !incr_shares_are_valid(shares))
        return incr_world_agree(
            -EINVAL, "incr_grid_move: `shares` must be finite, not negative, and not all 0");
    for (int number = 0; number < grid->fields.count; number++) {
        struct incr_field *field = &grid->fields.list[number];
        if (!incr_carries_previous(field)) { /* its second copy stays behind */
            field->last_change = incr_grid_reduce_field(grid, number, INCR_GRID_MAX_CHANGE);
            field->past = INCR_PAST_NONE;
        }
    }
    incr_split_by_shares(grid->balance.proposal, incr_grid_rank_count(),
                         incr_tile_count(&grid->geometry), shares);
    return move_to_proposal(grid);
}
