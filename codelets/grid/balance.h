/* Shares the tiles between ranks: by a guess at first, then by the speeds that the policy learns.
 */
#ifndef INCR_GRID_BALANCE_H
#define INCR_GRID_BALANCE_H

#include "codelets/grid/split.h"

#include <starpu_incremental_grid.h>

struct incr_balance {
    bool is_on;
    size_t review_at_step, review_gap_steps;
    double move_tile_s; /* as the last migration took here; 0 before any */
    /* Room for the ranks' answers, and for a split under consideration. */
    struct incr_rank_state *states;
    struct incr_pace *paces;
    size_t *proposal;
};

/* Returns false if memory ran out. Destroy `balance` in either case. */
bool incr_balance_init(struct incr_balance *balance, const struct incr_grid_spec *spec);
void incr_balance_destroy(struct incr_balance *balance);

bool incr_shares_are_valid(const double *shares);

/* Every rank calls the rest together. */

/* How many tiles suit the ranks' workers. */
int64_t incr_balance_wanted_tiles(struct incr_grid *grid);

/* Sets grid->split. `shares` may be NULL. */
void incr_balance_first_split(struct incr_grid *grid, const double *shares);

/* If a review is due, compares the ranks and moves tiles where that pays. Returns the number of
 * steps until the next one. */
size_t incr_balance_review(struct incr_grid *grid, size_t steps_left);

#endif
