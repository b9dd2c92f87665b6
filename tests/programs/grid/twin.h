/* A grid beside its serial twin: whole arrays, with no tiles, whose borders are made afresh from
 * their definition in every step. A difference ends the program with status 1. */
#ifndef INCR_TESTS_GRID_TWIN_H
#define INCR_TESTS_GRID_TWIN_H

#include "tests/programs/grid/stencil.h"

struct twin {
    struct incr_grid *grid;
    struct incr_grid_spec spec;
    struct rule rule;
    int64_t size[3], count, steps;
    double *cells[FIELDS], *previous[FIELDS];
};

/* The grid starts as zeros, and the arrays as random numbers. */
void twin_create(struct twin *twin, struct incr_grid_spec shape);
void twin_destroy(struct twin *twin);

/* Gives a field new random numbers, and the grid the same. */
void twin_fill(struct twin *twin, int field, unsigned seed);
void twin_fill_previous(struct twin *twin, int field, unsigned seed);

/* Compares all fields in place, and then does the same to one of them there. */
void twin_write(struct twin *twin, int field, unsigned seed);

/* Steps the arrays alone, or both. The argument changes each time. */
void twin_step_arrays(struct twin *twin, size_t steps);
void twin_step(struct twin *twin, size_t steps);

/* Compares the cells and the reductions of every field, an expression and a sample. */
void twin_compare(const struct twin *twin);

void twin_expect(const struct twin *twin, const char *what, double got, double wanted);

#endif
