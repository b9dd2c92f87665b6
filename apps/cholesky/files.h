/* The matrix, the right sides and the results as files. Errors end the program with a message. */
#ifndef INCR_CHOLESKY_FILES_H
#define INCR_CHOLESKY_FILES_H

#include "apps/arrays/array.h"
#include "apps/cholesky/matrix.h"
#include "apps/cholesky/solve.h"
#include "apps/common/output.h"

/* Refuses an array that is not square. */
struct incr_array *open_matrix(const char *path, struct incr_selection selection);

/* Refuses a matrix that is not symmetric. */
void read_matrix(struct incr_array *array, const char *path, struct matrix *matrix);

/* A single row is taken for one right side. The caller frees `values`. */
struct right_sides read_right_sides(const char *path, size_t header_line, size_t order,
                                    bool single_precision);

/* L, with zeros above its diagonal. */
void write_factor(const struct matrix *factor, const struct incr_output *output);
void write_solution(const struct right_sides *solution, const struct incr_output *output);

#endif
