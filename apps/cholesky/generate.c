#include "apps/cholesky/matrix.h"

#include "apps/common/random.h"

#include <math.h>

enum {
    SEED = 1
};

/* Entries uniform in (-1, 1) give eigenvalues within 1.16 sqrt(n) of the diagonal. A diagonal as
 * large as n would also do, but would dwarf any error that --check looks for. */
static void generate_column(const struct matrix *matrix, size_t column)
{
    const size_t order = matrix->order;
    for (size_t tile_row = column / matrix->tile; tile_row < matrix->tile_count; tile_row++) {
        const size_t first = tile_row * matrix->tile, rows = matrix_tile_side(matrix, tile_row);
        const size_t start = matrix_index(matrix, first, column);
        for (size_t i = 0; i < rows; i++)
            incr_real_set(matrix->values, matrix->single_precision, start + i,
                          2 * incr_random_unit(SEED, column * order + first + i) - 1);
    }
    incr_real_set(matrix->values, matrix->single_precision, matrix_index(matrix, column, column),
                  2 * sqrt((double)order) + 2);
}

void generate_matrix(struct matrix *matrix)
{
    /* Neighbouring columns share huge pages, whose first touch is most of the work. */
#pragma omp parallel for schedule(dynamic, 128)
    for (size_t column = 0; column < matrix->order; column++)
        generate_column(matrix, column);
}
