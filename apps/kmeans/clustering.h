/* The state of Lloyd's algorithm between steps, however the steps are run. */
#ifndef INCR_KMEANS_CLUSTERING_H
#define INCR_KMEANS_CLUSTERING_H

#include "apps/kmeans/points.h"
#include "codelets/kernels/kmeans/kmeans.h"

struct incr_clustering {
    const struct incr_points *points;
    struct incr_kmeans_shape shape;
    size_t max_iterations;

    /* What the steps work on, in pinned memory. */
    int32_t *labels;
    void *model;
    int64_t *totals;

    int64_t *all_totals; /* those of all ranks, after a step */
    double *centres;     /* normalised, like the points */
    size_t steps;        /* those that have been folded in */
    int64_t moves;       /* labels changed in all of them */
    int64_t last_moves;
    bool is_direct; /* the model asks for the slower, more exact score */
    bool has_ended; /* then every label is that of the nearest centre */

    double inertia; /* normalised; for whoever ran the steps to fill in */

    /* For --check: the centres that each step started from. Otherwise NULL. */
    double *history;
};

/* Takes over `centres`. Needs StarPU to be running. */
struct incr_clustering incr_clustering_start(const struct incr_points *points, size_t clusters,
                                             double *centres, size_t max_iterations,
                                             bool keep_history);

/* After a step over all its points, on every rank: adds up the totals, then moves the centres and
 * writes the model for the next step, or ends the run. Does nothing once it has ended. */
void incr_clustering_fold_step(struct incr_clustering *clustering);

/* A run that reaches the limit takes one more step, to label the points by the last centres. */
static inline size_t incr_clustering_iterations(const struct incr_clustering *clustering)
{
    return clustering->steps < clustering->max_iterations ? clustering->steps
                                                          : clustering->max_iterations;
}

/* The sum of squared distances from points to their centres, in normalised units. */
double incr_clustering_inertia(const struct incr_clustering *clustering);

void incr_clustering_free(struct incr_clustering *clustering);

#endif
