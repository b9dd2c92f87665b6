/* How many tiles each rank should have. Arithmetic only, so that all ranks decide alike.
 *
 * A split lists rank_count + 1 tile numbers: rank r has those from split[r] up to split[r + 1]. */
#ifndef INCR_GRID_SPLIT_H
#define INCR_GRID_SPLIT_H

#include <stdbool.h>
#include <stddef.h>

/* How fast a rank steps tiles. */
struct incr_pace {
    double device_tiles_per_s; /* all its accelerators together */
    double core_tiles_per_s;   /* all its cores together */
    double core_tile_s;        /* one tile on one core */
    size_t most_tiles;         /* that its memory holds; 0 for no limit */
};

/* What moving tiles between ranks costs. */
struct incr_move_price {
    double tile_s;  /* for each tile that the busiest rank sends or receives */
    double pause_s; /* once, for stopping and starting the steps */
};

void incr_split_by_shares(size_t *split, int rank_count, size_t tile_count, const double *shares);

/* The split with the shortest step. */
void incr_split_by_paces(size_t *split, int rank_count, size_t tile_count,
                         const struct incr_pace *paces);

/* The time of a step, which is that of the slowest rank. */
double incr_split_step_s(const size_t *split, int rank_count, const struct incr_pace *paces);

/* The most tiles that any rank sends and receives. */
size_t incr_split_traffic(const size_t *from, const size_t *to, int rank_count);

bool incr_split_pays(const size_t *from, const size_t *to, int rank_count,
                     const struct incr_pace *paces, struct incr_move_price price,
                     size_t steps_left);

int incr_split_owner(const size_t *split, int rank_count, size_t tile);

#endif
