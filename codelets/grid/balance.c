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
    double move_tile_us;
};

bool incr_balance_init(struct incr_grid *grid, const struct incr_grid_spec *spec)
{
    struct incr_balance *balance = &grid->balance;
    const size_t rank_count = (size_t)grid->team.count;
    *balance = (struct incr_balance){
        .is_on = rank_count > 1 && !spec->fixed_split,
        .review_at_step = incr_next_review(0),
        .states = calloc(rank_count, sizeof *balance->states),
        .parties = calloc(rank_count, sizeof *balance->parties),
        .proposal = calloc(rank_count + 1, sizeof *balance->proposal),
    };
    return balance->states && balance->parties && balance->proposal;
}

void incr_balance_destroy(struct incr_balance *balance)
{
    free(balance->states);
    free(balance->parties);
    free(balance->proposal);
}

static double total_share(const double *shares, int rank_count)
{
    double total = 0;
    for (int rank = 0; rank < rank_count; rank++)
        total += shares[rank] >= 0 ? shares[rank] : NAN;
    return total;
}

bool incr_shares_are_valid(const double *shares, int rank_count)
{
    const double total = total_share(shares, rank_count);
    return total > 0 && isfinite(total);
}

/* The ranks of one machine may all grow at once, so each counts on an equal part of what is free.
 */
static double most_tiles(const struct incr_grid *grid)
{
    if (!grid->tiles || grid->team.count == 1)
        return INFINITY;
    const struct incr_free_memory memory = incr_free_memory();
    const double bytes = fmin(memory.process_bytes, memory.group_bytes / grid->team.machine_ranks);
    const double tiles =
        (double)incr_own_tiles(grid) + INCR_USABLE_MEMORY_SHARE * bytes / incr_tile_bytes(grid);
    const int limit_mib = starpu_get_env_number("STARPU_LIMIT_CPU_MEM");
    return floor(limit_mib > 0 ? fmin(tiles, 0x1p20 * limit_mib / incr_tile_bytes(grid)) : tiles);
}

static void share_states(const struct incr_grid *grid)
{
    struct incr_rank_state own = {incr_workers_on(grid, INCR_ANY_NODE),
                                  grid->balance.move_tile_us.mean};
    own.workers.most_tiles = most_tiles(grid);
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

/* Returns the proposal's step. */
static double propose_by_speeds(const struct incr_grid *grid)
{
    const struct incr_balance *balance = &grid->balance;
    share_states(grid);
    struct incr_workers timed = {0};
    for (int rank = 0; rank < grid->team.count; rank++)
        incr_workers_add_timed(&timed, &balance->states[rank].workers);
    for (int rank = 0; rank < grid->team.count; rank++)
        balance->parties[rank] =
            incr_workers_party(&balance->states[rank].workers, &timed, INCR_GUESS_LIKELY);
    return incr_split_tiles(balance->parties, grid->team.count, incr_tile_count(&grid->geometry),
                            balance->proposal);
}

static void propose_by_shares(const struct incr_grid *grid, const double *shares)
{
    const struct incr_balance *balance = &grid->balance;
    const double total = total_share(shares, grid->team.count);
    for (int rank = 0; rank < grid->team.count; rank++)
        balance->parties[rank] =
            (struct incr_party){.units_per_us = shares[rank] / total, .most_units = INFINITY};
    incr_split_tiles(balance->parties, grid->team.count, incr_tile_count(&grid->geometry),
                     balance->proposal);
}

static void note_move(struct incr_balance *balance, double start_us, size_t tiles)
{
    const double time_us = starpu_timing_now() - start_us;
    if (tiles > 0 && time_us > 0)
        incr_average_add(&balance->move_tile_us, time_us / (double)tiles);
}

int incr_balance_start(struct incr_grid *grid, const double *shares)
{
    if (shares)
        propose_by_shares(grid, shares);
    else
        propose_by_speeds(grid);
    const double start_us = starpu_timing_now();
    if (incr_make_tiles(grid, grid->balance.proposal) != 0)
        return -ENOMEM;
    incr_take_split(grid, grid->balance.proposal);
    /* A move must make tiles too, so this gives the first one a price. */
    note_move(&grid->balance, start_us, incr_own_tiles(grid));
    return 0;
}

/* The most tiles that any rank would send and receive. */
static size_t proposed_traffic(const struct incr_grid *grid)
{
    const uint64_t *proposal = grid->balance.proposal;
    size_t most = 0;
    for (int rank = 0; rank < grid->team.count; rank++) {
        const size_t coming = incr_tiles_lacking(grid, proposal, rank);
        const size_t going =
            incr_grid_tiles_on(grid, rank) + coming - (proposal[rank + 1] - proposal[rank]);
        most = STARPU_MAX(most, coming + going);
    }
    return most;
}

static bool should_move(struct incr_grid *grid, size_t steps_left)
{
    struct incr_balance *balance = &grid->balance;
    const double best_us = propose_by_speeds(grid);
    double tile_us = 0;
    for (int rank = 0; rank < grid->team.count; rank++) {
        const struct incr_rank_state *state = &balance->states[rank];
        const size_t tiles = incr_grid_tiles_on(grid, rank);
        const size_t coming = incr_tiles_lacking(grid, balance->proposal, rank);
        /* A rank gives up tiles only after it has made its new ones. */
        if ((tiles > 0 && !incr_workers_are_timed(&state->workers)) ||
            (coming > 0 && (double)(tiles + coming) > state->workers.most_tiles))
            return false;
        tile_us = fmax(tile_us, state->move_tile_us);
    }
    return incr_split_pays(&balance->expected_us,
                           incr_split_step_us(balance->parties, grid->team.count, grid->split),
                           best_us, tile_us * (double)proposed_traffic(grid), steps_left);
}

static int move_to_proposal(struct incr_grid *grid)
{
    const size_t tiles = proposed_traffic(grid);
    if (tiles == 0)
        return 0;
    incr_ledger_wait(&grid->ledger, 0);
    incr_team_status(&grid->team, 0); /* so that the time is the move's, not the slowest rank's */
    const double start_us = starpu_timing_now();
    const int status = incr_migrate(grid, grid->balance.proposal);
    note_move(&grid->balance, start_us, tiles);
    return status;
}

/* Only the submitting threads meet here: the workers still have some steps to run. */
size_t incr_balance_review(struct incr_grid *grid, size_t steps_left)
{
    struct incr_balance *balance = &grid->balance;
    if (grid->steps == balance->review_at_step) {
        if (balance->is_on) {
            const size_t pending_steps =
                STARPU_MIN(grid->steps / 4 + 1, (size_t)INCR_MAX_BURST_STEPS);
            incr_ledger_wait(&grid->ledger, pending_steps * incr_own_tiles(grid));
            balance->is_on = !should_move(grid, steps_left) || move_to_proposal(grid) == 0;
        }
        balance->review_at_step = incr_next_review(grid->steps);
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
    propose_by_shares(grid, shares);
    grid->balance.expected_us = 0;
    return move_to_proposal(grid);
}
