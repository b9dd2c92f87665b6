#include "apps/kmeans/seeding.h"

#include "apps/common/memory.h"
#include "apps/common/progress.h"
#include "apps/common/random.h"
#include "apps/common/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Candidates are compared on this many points, which spares a pass over all for each. */
    JURY_POINTS = 1024,
};

/* Keeps the tiniest distances from underflowing in a float. The largest, 2^26, still fit. */
static const double WEIGHT_SCALE = 0x1p100;

/* A point's weight is its scaled squared distance to the nearest centre so far. A draw finds its
 * block by bisection, and its point by a scan. All ranks draw alike, but points are numbered within
 * a rank: a number beyond its last is another rank's. */
struct seeding {
    const struct incr_points *points;
    float *weights;
    double *block_ends; /* the weight of all points up to the end of each block */
    size_t blocks;      /* of all ranks */
    uint64_t seed;
    uint64_t draws;
};

static void copy_point(const struct incr_points *points, size_t point, double *centre)
{
    for (size_t j = 0; j < points->dimensions; j++)
        centre[j] = point < points->count ? incr_coordinate(points, point, j) : 0;
    incr_ranks_merge(centre, points->dimensions, INCR_MERGE_SUM);
}

double *incr_seed_first(const struct incr_points *points, size_t clusters)
{
    double *centres = incr_allocate(clusters, points->dimensions * sizeof *centres);
    for (size_t c = 0; c < clusters; c++)
        copy_point(points, c - points->first, centres + c * points->dimensions);
    return centres;
}

static size_t blocks_of(size_t point_count)
{
    return (point_count + INCR_BLOCK_POINTS - 1) / INCR_BLOCK_POINTS;
}

static size_t block_end(const struct seeding *seeding, size_t own_block)
{
    const size_t end = (own_block + 1) * INCR_BLOCK_POINTS;
    return end < seeding->points->count ? end : seeding->points->count;
}

static double weight_of(const struct seeding *seeding, size_t point, const double *centre)
{
    return WEIGHT_SCALE * incr_distance_squared(seeding->points, point, centre);
}

static void account_for_centre(struct seeding *seeding, const double *centre)
{
    const size_t own_blocks = blocks_of(seeding->points->count);
    memset(seeding->block_ends, 0, seeding->blocks * sizeof *seeding->block_ends);
#pragma omp parallel for if (incr_is_worth_threads(seeding->points))
    for (size_t block = 0; block < own_blocks; block++) {
        double sum = 0;
        for (size_t i = block * INCR_BLOCK_POINTS; i < block_end(seeding, block); i++) {
            const float weight = (float)weight_of(seeding, i, centre);
            seeding->weights[i] = weight < seeding->weights[i] ? weight : seeding->weights[i];
            sum += seeding->weights[i];
        }
        seeding->block_ends[blocks_of(seeding->points->first) + block] = sum;
    }
    incr_ranks_merge(seeding->block_ends, seeding->blocks, INCR_MERGE_SUM);
    for (size_t block = 1; block < seeding->blocks; block++)
        seeding->block_ends[block] += seeding->block_ends[block - 1];
}

/* A point, with probability proportional to its weight. */
static size_t draw_point(struct seeding *seeding)
{
    const double *ends = seeding->block_ends;
    double target = incr_random_unit(seeding->seed, seeding->draws++) * ends[seeding->blocks - 1];
    size_t block = 0;
    for (size_t last = seeding->blocks - 1; block < last;) {
        const size_t middle = (block + last) / 2;
        if (ends[middle] > target)
            last = middle;
        else
            block = middle + 1;
    }
    target -= block > 0 ? ends[block - 1] : 0;
    block -= blocks_of(seeding->points->first);
    if (block >= blocks_of(seeding->points->count))
        return SIZE_MAX;
    size_t point = block * INCR_BLOCK_POINTS;
    for (; point + 1 < block_end(seeding, block) && target >= seeding->weights[point]; point++)
        target -= seeding->weights[point];
    return point;
}

/* The jury is drawn by weight, so this is proportional to the inertia that `centre` would save. */
static double estimate_gain(const struct seeding *seeding, const size_t jury[JURY_POINTS],
                            const double *centre)
{
    double gains[JURY_POINTS] = {0};
    for (size_t i = 0; i < JURY_POINTS; i++) {
        if (jury[i] >= seeding->points->count)
            continue;
        const double weight = seeding->weights[jury[i]];
        const double new_weight = weight_of(seeding, jury[i], centre);
        if (new_weight < weight)
            gains[i] = 1 - new_weight / weight;
    }
    incr_ranks_merge(gains, JURY_POINTS, INCR_MERGE_SUM);
    double gain = 0;
    for (size_t i = 0; i < JURY_POINTS; i++)
        gain += gains[i];
    return gain;
}

static void choose_centre(struct seeding *seeding, size_t candidates, double *centre)
{
    size_t jury[JURY_POINTS];
    for (size_t i = 0; i < JURY_POINTS; i++)
        jury[i] = draw_point(seeding);
    size_t best = 0;
    double best_gain = -1;
    for (size_t i = 0; i < candidates; i++) {
        const size_t candidate = draw_point(seeding);
        copy_point(seeding->points, candidate, centre);
        const double gain = estimate_gain(seeding, jury, centre);
        if (gain > best_gain) {
            best = candidate;
            best_gain = gain;
        }
    }
    copy_point(seeding->points, best, centre);
}

double *incr_seed_plus_plus(const struct incr_points *points, size_t clusters, uint64_t seed)
{
    const size_t dimensions = points->dimensions;
    const size_t candidates = 2 + (size_t)log((double)clusters);
    double *centres = incr_allocate(clusters, dimensions * sizeof *centres);
    struct seeding seeding = {.points = points, .seed = seed};
    seeding.blocks = blocks_of(incr_all_points(points));
    seeding.block_ends = incr_allocate(seeding.blocks, sizeof *seeding.block_ends);
    seeding.weights = incr_allocate(points->count, sizeof *seeding.weights);
    for (size_t i = 0; i < points->count; i++)
        seeding.weights[i] = INFINITY;

    const double first = incr_random_unit(seed, seeding.draws++) * (double)incr_all_points(points);
    copy_point(points, (size_t)first - points->first, centres);
    for (size_t c = 1; c < clusters; c++) {
        incr_progress((double)c / (double)clusters, "choosing the first centres");
        account_for_centre(&seeding, centres + (c - 1) * dimensions);
        choose_centre(&seeding, candidates, centres + c * dimensions);
    }
    free(seeding.weights);
    free(seeding.block_ends);
    return centres;
}
