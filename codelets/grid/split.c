#include "codelets/grid/split.h"

#include <math.h>
#include <string.h>

/* Learned speeds wander by a few percent, and tiles must not follow them to and fro. */
static const double MIN_GAIN_SHARE = 0.05;
/* Both the gain and the cost are estimates, so a move has to promise more than it costs. */
static const double MIN_RETURN = 1.5;

void incr_split_by_shares(size_t *split, int rank_count, size_t tile_count, const double *shares)
{
    double total = 0, so_far = 0;
    for (int rank = 0; rank < rank_count; rank++)
        total += shares[rank];
    split[0] = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        so_far += shares[rank];
        split[rank + 1] = (size_t)round((double)tile_count * (so_far / total));
    }
}

/* A tile's steps follow one another, so cores help only with steps that last as long as one tile
 * takes on one of them. */
static double rank_step_s(const struct incr_speed *speed, size_t tiles)
{
    if (tiles == 0)
        return 0;
    if (speed->most_tiles > 0 && (double)tiles > speed->most_tiles)
        return INFINITY;
    const double all_tiles_per_s = speed->device_tiles_per_s + speed->core_tiles_per_s;
    return fmin((double)tiles / speed->device_tiles_per_s,
                fmax(speed->core_tile_s, (double)tiles / all_tiles_per_s));
}

void incr_split_by_speeds(size_t *split, int rank_count, size_t tile_count,
                          const struct incr_speed *speeds)
{
    memset(split, 0, (size_t)(rank_count + 1) * sizeof *split);
    size_t *counts = split + 1;
    for (size_t tile = 0; tile < tile_count; tile++) {
        int best = 0;
        double best_s = INFINITY;
        for (int rank = 0; rank < rank_count; rank++) {
            const double step_s = rank_step_s(&speeds[rank], counts[rank] + 1);
            if (step_s < best_s || (step_s == best_s && counts[rank] < counts[best])) {
                best = rank;
                best_s = step_s;
            }
        }
        counts[best]++;
    }
    for (int rank = 0; rank < rank_count; rank++)
        split[rank + 1] += split[rank];
}

double incr_split_step_s(const size_t *split, int rank_count, const struct incr_speed *speeds)
{
    double step_s = 0;
    for (int rank = 0; rank < rank_count; rank++)
        step_s = fmax(step_s, rank_step_s(&speeds[rank], split[rank + 1] - split[rank]));
    return step_s;
}

size_t incr_split_traffic(const size_t *from, const size_t *to, int rank_count)
{
    size_t most = 0;
    for (int rank = 0; rank < rank_count; rank++) {
        const size_t first = from[rank] > to[rank] ? from[rank] : to[rank];
        const size_t end = from[rank + 1] < to[rank + 1] ? from[rank + 1] : to[rank + 1];
        const size_t kept = end > first ? end - first : 0;
        const size_t moved = from[rank + 1] - from[rank] + to[rank + 1] - to[rank] - 2 * kept;
        most = moved > most ? moved : most;
    }
    return most;
}

bool incr_split_pays(const size_t *from, const size_t *to, int rank_count,
                     const struct incr_speed *speeds, double cost_s, size_t steps_left)
{
    const double step_s = incr_split_step_s(from, rank_count, speeds);
    const double gain_s = step_s - incr_split_step_s(to, rank_count, speeds);
    return gain_s >= MIN_GAIN_SHARE * step_s && gain_s * (double)steps_left > MIN_RETURN * cost_s;
}

int incr_split_owner(const size_t *split, int rank_count, size_t tile)
{
    int low = 0, high = rank_count - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (tile < split[middle + 1])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
