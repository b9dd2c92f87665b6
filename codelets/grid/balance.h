/* Shares the tiles between ranks: by a guess at first, then by the speeds that the policy learns.
 */
#ifndef INCR_GRID_BALANCE_H
#define INCR_GRID_BALANCE_H

#include "codelets/grid/split.h"
#include "scheduler/estimate/average.h"

#include <starpu_incremental_grid.h>

struct incr_balance {
    bool is_on;
    size_t review_at_step, review_gap_steps;
    struct incr_average move_tile_s;
    /* Room for the ranks' answers, and for a split under consideration. */
    struct incr_rank_state *states;
    struct incr_speed *speeds;
    size_t *proposal;
};

/* Returns false if memory ran out. Destroy `balance` in either case. */
bool incr_balance_init(struct incr_balance *balance, const struct incr_grid_spec *spec);
void incr_balance_destroy(struct incr_balance *balance);

bool incr_shares_are_valid(const double *shares);

/* Some tiles were moved since `start_us`. Making the first ones counts, as a move must make them
 * too, and so gives the first move a price. */
void incr_balance_note_move(struct incr_balance *balance, double start_us, size_t tiles);

/* Every rank calls the rest together. */

/* How many tiles suit the ranks' workers. */
int64_t incr_balance_wanted_tiles(struct incr_grid *grid);

/* Sets grid->split. `shares` may be NULL. */
void incr_balance_first_split(struct incr_grid *grid, const double *shares);

/* If a review is due, compares the ranks and moves tiles where that pays. Returns the number of
 * steps until the next one. */
size_t incr_balance_review(struct incr_grid *grid, size_t steps_left);

#endif
