/* Keeps each tile on one memory node of its rank.
 *
 * A policy places one task at a time, so a worker that is idle for a moment takes a tile from
 * another node, and a whole tile crosses the bus where only a halo should. So the policy has a free
 * hand only until it has timed the workers. From then on, its speeds share the tiles between nodes
 * as they do between ranks. Another policy learns no speeds, and always has a free hand. */
#ifndef INCR_GRID_RESIDENCE_H
#define INCR_GRID_RESIDENCE_H

#include "codelets/grid/tile.h"

#include <pthread.h>

struct incr_residence {
    bool is_on;
    pthread_mutex_t lock; /* guards the rest, and each tile's `lodging` */
    size_t last_step;     /* as far as can be foreseen */
    size_t tasks_since_review, review_gap_steps;
    bool is_untimed[STARPU_MAXNODES], is_unused[STARPU_MAXNODES];
};

/* Needs the grid's stencil. */
void incr_residence_start(struct incr_grid *grid);

/* After the rank's tiles have changed, with no task pending. */
void incr_residence_restart(struct incr_residence *residence);

void incr_residence_foresee(struct incr_residence *residence, size_t last_step);

/* Before a step's task is submitted. */
void incr_residence_bind(const struct incr_residence *residence, struct starpu_task *task);

/* From a step's task, on its worker: decides where the tile's next step may run. */
void incr_residence_update(struct incr_tile *tile);

#endif
