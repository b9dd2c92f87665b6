#include "apps/cholesky/files.h"

#include "apps/arrays/array.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/progress.h"

#include <math.h>
#include <stdlib.h>

/* Files hold rows and tiles hold columns. So many rows at a time keep the transposition in cache.
 */
enum {
    BAND_ROWS = 64
};

/* Entries (i, j) and (j, i) may differ by this share of sqrt(a_ii a_jj): far above the rounding in
 * a computed product such as B D B', and far below any difference that is meant. */
static const double DOUBLE_ASYMMETRY = 1e-12, SINGLE_ASYMMETRY = 1e-5;

struct incr_array *open_matrix(const char *path, struct incr_selection selection)
{
    struct incr_array *array = incr_require_array(path, selection);
    const struct incr_array_shape *shape = incr_array_shape(array);
    if (shape->dimensions == 3)
        incr_fail("%s: has 3 dimensions, and a matrix has 2", path);
    if (shape->rows != shape->columns)
        incr_fail("%s: the matrix is %zu x %zu, not square", path, shape->rows, shape->columns);
    return array;
}

static struct incr_rows allocate_band(const struct matrix *matrix)
{
    return (struct incr_rows){
        .values = incr_allocate(BAND_ROWS * matrix->order, matrix_value_bytes(matrix)),
        .type = incr_real_type(matrix->single_precision),
        .stride = matrix->order,
    };
}

/* Moves to the next rows, which all lie in one row of tiles. False after the last. */
static bool advance_band(const struct matrix *matrix, struct incr_rows *band)
{
    band->first += band->count;
    if (band->first == matrix->order)
        return false;
    const size_t left =
        matrix_tile_side(matrix, band->first / matrix->tile) - band->first % matrix->tile;
    band->count = left < BAND_ROWS ? left : BAND_ROWS;
    return true;
}

/* The part of a row from the diagonal on is, by symmetry, a column of the lower triangle. */
static void store_as_columns(struct matrix *matrix, const struct incr_rows *band, double *roots)
{
    const bool single = matrix->single_precision;
    for (size_t r = 0; r < band->count; r++) {
        const size_t column = band->first + r;
        for (size_t row = column - column % matrix->tile; row < matrix->order;
             row += matrix->tile) {
            const size_t start = matrix_index(matrix, row, column);
            const size_t count = matrix_tile_side(matrix, row / matrix->tile);
            for (size_t i = 0; i < count; i++)
                incr_real_set(matrix->values, single, start + i,
                              incr_real_get(band->values, single, r * band->stride + row + i));
        }
        roots[column] = sqrt(fabs(matrix_get(matrix, column, column)));
    }
}

static void require_symmetry(const struct matrix *matrix, const struct incr_rows *band,
                             const double *roots, const char *path)
{
    const bool single = matrix->single_precision;
    const double share = single ? SINGLE_ASYMMETRY : DOUBLE_ASYMMETRY;
    for (size_t column = 0; column < band->first + band->count; column++) {
        const size_t start = matrix_index(matrix, band->first, column);
        for (size_t r = column > band->first ? column - band->first : 0; r < band->count; r++) {
            const size_t row = band->first + r;
            const double lower = incr_real_get(band->values, single, r * band->stride + column);
            const double upper = incr_real_get(matrix->values, single, start + r);
            if (fabs(lower - upper) > share * roots[row] * roots[column])
                incr_fail("%s: the matrix is not symmetric: entry (%zu, %zu) is %.15g, but entry "
                          "(%zu, %zu) is %.15g",
                          path, row + 1, column + 1, lower, column + 1, row + 1, upper);
        }
    }
}

void read_matrix(struct incr_array *array, const char *path, struct matrix *matrix)
{
    double *roots = incr_allocate(matrix->order, sizeof *roots); /* of the diagonal */
    struct incr_rows band = allocate_band(matrix);
    while (advance_band(matrix, &band)) {
        incr_progress((double)band.first / (double)matrix->order, "reading");
        incr_require_rows(array, &band);
        store_as_columns(matrix, &band, roots);
        require_symmetry(matrix, &band, roots, path);
    }
    incr_progress_clear();
    free(band.values);
    free(roots);
}

struct right_sides read_right_sides(const char *path, size_t header_line, size_t order,
                                    bool single_precision)
{
    struct incr_array *array = incr_require_array(
        path, (struct incr_selection){.header_line = header_line, .header_option = "--rhs-header"});
    const struct incr_array_shape shape = *incr_array_shape(array);
    if (shape.dimensions == 3 ||
        (shape.rows != order && (shape.rows > 1 || shape.columns != order)))
        incr_fail("%s: the right side is %zu x %zu, but the matrix needs one of %zu rows", path,
                  shape.rows, shape.columns, order);

    const size_t value_bytes = incr_real_bytes(single_precision);
    const size_t count = shape.rows * shape.columns;
    incr_require_memory((double)count * (double)value_bytes, "the right sides");
    const struct incr_rows rows = {incr_allocate(count, value_bytes),
                                   incr_real_type(single_precision), 0, shape.rows, shape.columns};
    incr_require_rows(array, &rows);
    incr_array_close(array);
    return (struct right_sides){rows.values, order, count / order, single_precision,
                                .is_vector = shape.dimensions == 1};
}

void write_factor(const struct matrix *factor, const struct incr_output *output)
{
    const bool single = factor->single_precision;
    const struct incr_array_shape shape = {factor->order, factor->order, .dimensions = 2};
    struct incr_rows band = allocate_band(factor);
    while (advance_band(factor, &band)) {
        incr_progress((double)band.first / (double)factor->order, "writing");
        /* Columns further right are still zero, as they were allocated. */
        for (size_t column = 0; column < band.first + band.count; column++) {
            const size_t start = matrix_index(factor, band.first, column);
            for (size_t r = 0; r < band.count; r++)
                incr_real_set(
                    band.values, single, r * band.stride + column,
                    band.first + r < column ? 0 : incr_real_get(factor->values, single, start + r));
        }
        incr_write_rows(output, &shape, &band);
    }
    incr_progress_clear();
    free(band.values);
}

void write_solution(const struct right_sides *solution, const struct incr_output *output)
{
    const struct incr_array_shape shape = {solution->rows, solution->count,
                                           .dimensions = solution->is_vector ? 1 : 2};
    const struct incr_rows rows = {solution->values, incr_real_type(solution->single_precision), 0,
                                   shape.rows, shape.columns};
    incr_write_rows(output, &shape, &rows);
}
