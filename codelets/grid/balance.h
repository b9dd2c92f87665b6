/* Shares the tiles between ranks: by a guess at first, then by the speeds that the policy learns.
 */
#ifndef INCR_GRID_BALANCE_H
#define INCR_GRID_BALANCE_H

#include "codelets/grid/state.h"

/* Returns false if memory ran out. Destroy the balance in either case. */
bool incr_balance_init(struct incr_grid *grid, const struct incr_grid_spec *spec);
void incr_balance_destroy(struct incr_balance *balance);

bool incr_shares_are_valid(const double *shares, int rank_count);

/* Every rank calls the rest together. */

/* How many tiles suit the ranks' workers. */
int64_t incr_balance_wanted_tiles(struct incr_grid *grid);

/* Gives the ranks their first tiles. `shares` may be NULL. Returns 0, or -ENOMEM after a message.
 */
int incr_balance_start(struct incr_grid *grid, const double *shares);

/* If a review is due, compares the ranks and moves tiles where that pays. Returns the number of
 * steps until the next one. */
size_t incr_balance_review(struct incr_grid *grid, size_t steps_left);

#endif
