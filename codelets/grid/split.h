/* How many tiles each rank should have. Arithmetic only, so that all ranks decide alike.
 *
 * A split lists rank_count + 1 tile numbers: rank r has those from split[r] up to split[r + 1]. */
#ifndef INCR_GRID_SPLIT_H
#define INCR_GRID_SPLIT_H

#include <stdbool.h>
#include <stddef.h>

/* How fast a rank steps tiles. */
struct incr_speed {
    double device_tiles_per_s; /* all its accelerators together */
    double core_tiles_per_s;   /* all its cores together */
    double core_tile_s;        /* one tile on one core */
    double most_tiles;         /* that its memory holds; 0 for no limit */
};

/* A bad split costs every step, so reviews start early. Their gaps then double up to the most. */
enum {
    INCR_FIRST_REVIEW_STEPS = 4,
    INCR_MAX_REVIEW_GAP_STEPS = 64
};

static inline size_t incr_next_review_gap(size_t gap_steps)
{
    return gap_steps < INCR_MAX_REVIEW_GAP_STEPS ? 2 * gap_steps : gap_steps;
}

void incr_split_by_shares(size_t *split, int rank_count, size_t tile_count, const double *shares);

/* The split with the shortest step. */
void incr_split_by_speeds(size_t *split, int rank_count, size_t tile_count,
                          const struct incr_speed *speeds);

/* The time of a step, which is that of the slowest rank. */
double incr_split_step_s(const size_t *split, int rank_count, const struct incr_speed *speeds);

/* The most tiles that any rank sends and receives. */
size_t incr_split_traffic(const size_t *from, const size_t *to, int rank_count);

/* Whether the steps that are left gain more than the move costs. */
bool incr_split_pays(const size_t *from, const size_t *to, int rank_count,
                     const struct incr_speed *speeds, double cost_s, size_t steps_left);

int incr_split_owner(const size_t *split, int rank_count, size_t tile);

#endif
