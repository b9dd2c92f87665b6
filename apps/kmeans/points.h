/* The points to cluster. Errors end the program with a message. */
#ifndef INCR_KMEANS_POINTS_H
#define INCR_KMEANS_POINTS_H

#include "apps/arrays/array.h"
#include "apps/common/real.h"

#include <stdint.h>

/* Points are held normalised: a coordinate is (original - origin) * 2^-exponent, within [-1, 1].
 * Distances computed from dot products lose digits far from the origin, and squares overflow. */
struct incr_points {
    size_t count;     /* on this rank */
    size_t first;     /* how many the ranks before it have */
    size_t elsewhere; /* how many all the others have */
    size_t dimensions;
    size_t real_bytes;
    void *values; /* `count` rows of floats or doubles */
    double *origin;
    int exponent;
};

/* Ranks share the points in whole blocks of this many. */
enum {
    INCR_BLOCK_POINTS = 256
};

/* The sizes of a rank's even share of `total` points. Rank 0's is never empty. */
struct incr_points incr_points_of_rank(size_t total, int rank);

static inline size_t incr_all_points(const struct incr_points *points)
{
    return points->count + points->elsewhere;
}

/* These fill in a `points` whose sizes are set. */
void incr_points_read(struct incr_points *points, struct incr_array *array);
void incr_points_generate(struct incr_points *points);

/* Reads this rank's points from the file in double precision, and passes each, less the origin but
 * not scaled, to `visit`. `label` is for the progress line. */
typedef void incr_point_visitor(size_t point, double *coordinates, void *context);
void incr_points_visit_file(const struct incr_points *points, struct incr_array *array,
                            const char *label, incr_point_visitor *visit, void *context);

void incr_points_free(struct incr_points *points);

static inline double incr_coordinate(const struct incr_points *points, size_t point, size_t j)
{
    return incr_real_get(points->values, points->real_bytes == sizeof(float),
                         point * points->dimensions + j);
}

/* Whether a pass over the points takes longer than waking threads does. */
static inline bool incr_is_worth_threads(const struct incr_points *points)
{
    return points->count * points->dimensions > 1 << 18;
}

double incr_distance_squared(const struct incr_points *points, size_t point, const double *centre);

#endif
