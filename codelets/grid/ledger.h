/* What one rank's steps have done, and how many are still to run. */
#ifndef INCR_GRID_LEDGER_H
#define INCR_GRID_LEDGER_H

#include "codelets/grid/tile.h"

#include <pthread.h>

enum {
    INCR_GRID_COUNTERS = INCR_GRID_DEVICE_MOVE_BYTES + 1
};

struct incr_ledger {
    pthread_mutex_t lock; /* guards all the rest */
    pthread_cond_t few_pending;
    size_t pending_tasks;
    size_t wake_at_tasks;
    double figures[INCR_GRID_COUNTERS];
    double steady_from_us; /* the end of the last task of the first step */
    double steady_cells;   /* updated since then */
    double last_end_us;
};

void incr_ledger_init(struct incr_ledger *ledger);
void incr_ledger_destroy(struct incr_ledger *ledger);

/* Call it before submitting the tasks. Returns how many were pending already. */
size_t incr_ledger_expect(struct incr_ledger *ledger, size_t tasks);

/* Returns once no more than `tasks` are pending. */
void incr_ledger_wait(struct incr_ledger *ledger, size_t tasks);

/* A step's task calls the first on its worker, and has the second as its callback. */
void incr_ledger_begin_step(struct incr_tile *tile);
void incr_ledger_end_step(void *tile);

void incr_ledger_note_migration(const struct incr_tile *tile);

#endif
