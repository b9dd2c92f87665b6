/* One step of Lloyd's algorithm on a tile of points: each point takes the label of its nearest
 * centre, and a point whose label changes moves from one cluster's totals to the other's.
 *
 * Coordinates must lie in [-1, 1]. Totals are fixed-point integers, so their order of addition
 * does not matter and they never drift: the result is the same wherever the tiles run. */
#ifndef INCR_KERNELS_KMEANS_H
#define INCR_KERNELS_KMEANS_H

#include "codelets/kernels/simd.h"

#include <starpu_incremental.h>

/* The label of a point that no step has seen. */
enum {
    INCR_KMEANS_NO_LABEL = -1
};

/* A task's argument. kmeans.cl has the same struct. */
struct incr_kmeans_shape {
    uint32_t points; /* in the tile */
    uint32_t dimensions;
    uint32_t clusters;
    uint32_t real_bytes;
    uint32_t limb_bits; /* a coordinate is added as two limbs, each with this many bits */
    uint32_t replicas;  /* copies of the totals, over which a GPU spreads its atomic additions */
};

struct incr_kmeans_tile {
    const void *points; /* one row of reals for each point */
    int32_t *labels;
    const void *model; /* from incr_kmeans_pack_model() */
    int64_t *totals;   /* starts as zeros */
};

/* The shape for `total_points` in all tiles together. The caller sets `points`. */
struct incr_kmeans_shape incr_kmeans_shape(size_t total_points, size_t dimensions, size_t clusters,
                                           size_t real_bytes);

/* ---- The model: the centres as the kernels want them ----
 *
 * A point's score for centre c is |c|^2 / 2 - x.c, and the lowest wins. Centres are grouped in
 * panels one cache line wide. A panel has a row of |c|^2 / 2, then a row of -c for each dimension.
 * The first real of the line before the panels is 1 once the run has ended: steps that were
 * submitted ahead then do nothing.
 *
 * That score rounds by an epsilon of |c|^2, which hides the difference between close centres that
 * are far from the origin. If the line's second real is 1, the score is |x - c|^2 instead, at twice
 * the cost, and the first row of a panel is 0. */
enum {
    INCR_KMEANS_PANEL_BYTES = 64
};

size_t incr_kmeans_model_reals(const struct incr_kmeans_shape *shape);
/* `centres` has one row for each cluster, and holds values that a real can represent. */
void incr_kmeans_pack_model(const struct incr_kmeans_shape *shape, const double *centres,
                            void *model);
/* Changes a packed model to the second score. */
void incr_kmeans_make_direct(const struct incr_kmeans_shape *shape, void *model);
void incr_kmeans_end_model(const struct incr_kmeans_shape *shape, void *model);

/* By what part of itself a point's squared distance to its centre may exceed the least one. */
double incr_kmeans_tolerance(const struct incr_kmeans_shape *shape);
/* Whether two centres differ, but by less than `least_gap` times the norm of one. */
bool incr_kmeans_has_close_centres(const struct incr_kmeans_shape *shape, const double *centres,
                                   double least_gap);
/* Whether the first score would miss the tolerance. It compares every pair of centres. */
bool incr_kmeans_needs_direct(const struct incr_kmeans_shape *shape, const double *centres);

/* ---- The totals ----
 *
 * Each replica has a row for each cluster (high limbs, low limbs, size), then the count of moves.
 * Totals from several tiles or ranks are merged by adding them element by element. */
static inline size_t incr_kmeans_row_length(const struct incr_kmeans_shape *shape)
{
    return 2 * (size_t)shape->dimensions + 1;
}

size_t incr_kmeans_totals_length(const struct incr_kmeans_shape *shape);
/* How many times a label has changed since the totals were zero. */
int64_t incr_kmeans_moves(const struct incr_kmeans_shape *shape, const int64_t *totals);
/* Puts each centre at the mean of its points. The centre of an empty cluster stays. */
void incr_kmeans_move_centres(const struct incr_kmeans_shape *shape, const int64_t *totals,
                              double *centres);

/* ---- Running a step ---- */

void incr_kmeans_step_cpu(enum incr_simd simd, const struct incr_kmeans_shape *shape,
                          const struct incr_kmeans_tile *tile);

/* The step's codelet. Its buffers are the members of a tile, in order, as vectors. */
struct incr_codelet_spec incr_kmeans_step_spec(const struct incr_kmeans_shape *shape);

/* The step as a self-sizing loop over all `count` points. `shape` must outlast the loop. */
struct incr_loop_spec incr_kmeans_step_loop(const struct incr_kmeans_shape *shape,
                                            const struct incr_kmeans_tile *all, size_t count);

/* The two codelets that starpu_data_set_reduction_methods() needs for the totals. */
struct incr_codelet_spec incr_kmeans_merge_spec(void);
extern struct starpu_codelet incr_kmeans_clear_codelet;

#endif
