/* The lower triangle of a square matrix, in tiles. Each tile is contiguous, and stored by columns.
 */
#ifndef INCR_CHOLESKY_MATRIX_H
#define INCR_CHOLESKY_MATRIX_H

#include "apps/common/real.h"

struct matrix {
    size_t order;
    size_t tile;       /* a tile's side; those of the last row and column may be smaller */
    size_t tile_count; /* along one side */
    bool single_precision;
    void *values; /* to be released by incr_data_free() */
};

/* The values are not set. Ends the program if they do not fit in memory. */
struct matrix matrix_allocate(size_t order, size_t tile, bool single_precision);

/* Fills in a dense positive definite matrix that depends only on its order. */
void generate_matrix(struct matrix *matrix);

size_t matrix_value_bytes(const struct matrix *matrix);

/* The rows of the tiles in row `index`, which are also the columns of those in column `index`. */
size_t matrix_tile_side(const struct matrix *matrix, size_t index);

/* Tiles are numbered row by row; tile_column <= tile_row. */
size_t matrix_tile_number(size_t tile_row, size_t tile_column);
void *matrix_tile(const struct matrix *matrix, size_t tile_row, size_t tile_column);

/* Where an element is in `values`. The elements below it follow, to the end of its tile. */
size_t matrix_index(const struct matrix *matrix, size_t row, size_t column);

/* column <= row. */
double matrix_get(const struct matrix *matrix, size_t row, size_t column);

/* The diagonal, to be released by free(). */
double *matrix_diagonal(const struct matrix *matrix);

double matrix_epsilon(const struct matrix *matrix);

#endif
