/* The workers that can run a grid's stencil, and how fast the policy finds them, as the parties of
 * plan/share.h, whose units are tiles. A party is a rank, or a memory node within one.
 *
 * A split lists one more tile number than there are parties: party p has the tiles from split[p] up
 * to split[p + 1]. */
#ifndef INCR_GRID_WORKERS_H
#define INCR_GRID_WORKERS_H

#include "codelets/grid/state.h"

enum {
    INCR_ANY_NODE = -1
};

/* Of a memory, the rest is left to the program and to StarPU. */
#define INCR_USABLE_MEMORY_SHARE 0.9

struct incr_workers {
    int cores, accelerators;
    /* Zeros until a worker is timed, and under another policy. */
    double core_tiles_per_us, device_tiles_per_us; /* of all together */
    double core_tile_us;                           /* on the quickest core */
    double least_core_tile_us; /* a core cannot step a tile faster than it cleared one */
    double most_tiles;         /* that their memory holds */
};

bool incr_can_run(struct starpu_codelet *codelet, int worker);

/* The workers on one memory node, or on all, with no limit on their tiles. */
struct incr_workers incr_workers_on(const struct incr_grid *grid, int node);

static inline bool incr_workers_are_timed(const struct incr_workers *workers)
{
    return workers->device_tiles_per_us + workers->core_tiles_per_us > 0;
}

/* Adds the kinds of `workers` that are timed to `timed`, which starts as zeros. */
void incr_workers_add_timed(struct incr_workers *timed, const struct incr_workers *workers);

/* What to take for the speed of workers that are not timed. */
enum incr_guess {
    INCR_GUESS_NONE,   /* they take no tiles */
    INCR_GUESS_LIKELY, /* from the timed ones; with none, only the ratios of guesses mean anything
                        */
    INCR_GUESS_BEST    /* the best that they might plausibly do */
};

struct incr_party incr_workers_party(const struct incr_workers *workers,
                                     const struct incr_workers *timed, enum incr_guess guess);

/* Sets the split with the shortest step, and returns that. It is infinite if the parties cannot
 * hold all the tiles, and the rest are then dealt out evenly. */
double incr_split_tiles(const struct incr_party *parties, int count, size_t tiles, uint64_t *split);

double incr_split_step_us(const struct incr_party *parties, int count, const uint64_t *split);

/* Whether to move to a split with a step of `best_us`. `*expected_us` is the step that the last
 * review left, or 0: the estimates are as doubtful as they have moved since. It is updated. */
bool incr_split_pays(double *expected_us, double step_us, double best_us, double move_us,
                     size_t steps_left);

#endif
