/* Evaluates a formula on a block of the grid, each tile where it is, so that only answers travel.
 */
#ifndef INCR_GRID_QUERY_H
#define INCR_GRID_QUERY_H

#include "codelets/grid/formula.h"
#include "codelets/grid/state.h"

struct incr_query {
    struct incr_formula formula;
    struct incr_region block;
    int reduction;  /* an enum incr_grid_reduction, or INCR_EACH_VALUE */
    double *values; /* the one result, or each cell's, packed */
};

/* Sets grid->query, for the kinds of worker that run grid->stencil, or returns an error after a
 * message. */
int incr_query_create(struct incr_grid *grid);

/* Answers for this rank's cells, with no step pending. Returns 0, or an error after a message. */
int incr_query_run(const struct incr_grid *grid, const struct incr_query *query);

/* The result over no cells, and over those of two results. */
double incr_reduction_identity(int reduction);
double incr_reduction_combine(int reduction, double a, double b);

#endif
