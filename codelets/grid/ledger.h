/* What one rank's steps have done, and how many are still to run. */
#ifndef INCR_GRID_LEDGER_H
#define INCR_GRID_LEDGER_H

#include "codelets/grid/tile.h"

void incr_ledger_init(struct incr_ledger *ledger);
void incr_ledger_destroy(struct incr_ledger *ledger);

/* Counts a task that is about to be submitted. Returns false, and does not, after a failure. */
bool incr_ledger_expect(struct incr_ledger *ledger);

/* Takes that back, if the task was not submitted after all. */
void incr_ledger_withdraw(struct incr_ledger *ledger);

/* Notes a step's error, and returns whether it is the first. An error of 0 clears it. */
bool incr_ledger_fail(struct incr_ledger *ledger, int error);

/* Every rank calls it. Gives each the first failure that any has seen so far, or 0. */
int incr_ledger_share_failure(struct incr_grid *grid);

/* Returns once no more than `tasks` are pending. */
void incr_ledger_wait(struct incr_ledger *ledger, size_t tasks);

/* A step's task calls the first on its worker, and the second from its callback. */
void incr_ledger_begin_step(struct incr_tile *tile, int parity);
void incr_ledger_end_step(struct incr_tile *tile);

void incr_ledger_note_migration(const struct incr_tile *tile);

#endif
