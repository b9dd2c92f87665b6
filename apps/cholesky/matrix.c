#include "apps/cholesky/matrix.h"

#include "apps/common/data.h"
#include "apps/common/memory.h"

#include <float.h>

/* About what StarPU keeps for a registered tile, which outweighs the values of a tiny one. */
static const double HANDLE_BYTES = 8192;

struct matrix matrix_allocate(size_t order, size_t tile, bool single_precision)
{
    struct matrix matrix = {order, tile, (order + tile - 1) / tile, single_precision, NULL};
    const double side = (double)matrix.tile_count;
    const double value_bytes = (double)matrix_value_bytes(&matrix);
    incr_require_memory((double)order * (double)(order + tile) / 2 * value_bytes +
                            side * (side + 1) / 2 * HANDLE_BYTES,
                        "a matrix of order %zu in tiles of %zu", order, tile);
    matrix.values = incr_data_allocate(matrix_index(&matrix, order - 1, order - 1) + 1,
                                       matrix_value_bytes(&matrix));
    return matrix;
}

size_t matrix_value_bytes(const struct matrix *matrix)
{
    return incr_real_bytes(matrix->single_precision);
}

size_t matrix_tile_side(const struct matrix *matrix, size_t index)
{
    return index + 1 < matrix->tile_count ? matrix->tile : matrix->order - index * matrix->tile;
}

size_t matrix_tile_number(size_t tile_row, size_t tile_column)
{
    return tile_row * (tile_row + 1) / 2 + tile_column;
}

size_t matrix_index(const struct matrix *matrix, size_t row, size_t column)
{
    /* The tiles of one row of tiles, side by side, are themselves a column-major matrix. */
    const size_t tile_row = row / matrix->tile;
    const size_t above = matrix_tile_number(tile_row, 0) * matrix->tile * matrix->tile;
    return above + column * matrix_tile_side(matrix, tile_row) + row % matrix->tile;
}

void *matrix_tile(const struct matrix *matrix, size_t tile_row, size_t tile_column)
{
    const size_t index = matrix_index(matrix, tile_row * matrix->tile, tile_column * matrix->tile);
    return (char *)matrix->values + index * matrix_value_bytes(matrix);
}

double matrix_get(const struct matrix *matrix, size_t row, size_t column)
{
    return incr_real_get(matrix->values, matrix->single_precision,
                         matrix_index(matrix, row, column));
}

double *matrix_diagonal(const struct matrix *matrix)
{
    double *diagonal = incr_allocate(matrix->order, sizeof *diagonal);
    for (size_t i = 0; i < matrix->order; i++)
        diagonal[i] = matrix_get(matrix, i, i);
    return diagonal;
}

double matrix_epsilon(const struct matrix *matrix)
{
    return matrix->single_precision ? FLT_EPSILON : DBL_EPSILON;
}
