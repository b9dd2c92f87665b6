#include "apps/cholesky/check.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/random.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

enum {
    SEED = 2
};

struct check {
    size_t order;
    double limit;
    double norm;         /* of A, estimated */
    double *probe;       /* p */
    double *image;       /* A p */
    double *projections; /* p . b for each right side */
};

/* These add the lower triangle, or its transpose, times x to y. Always in double precision. */
static void add_rows(const struct matrix *matrix, const double *x, double *y)
{
#pragma omp parallel for schedule(dynamic)
    for (size_t tile_row = 0; tile_row < matrix->tile_count; tile_row++) {
        const size_t first = tile_row * matrix->tile,
                     end = first + matrix_tile_side(matrix, tile_row);
        for (size_t column = 0; column < end; column++) {
            const size_t start = matrix_index(matrix, first, column) - first;
            for (size_t row = column > first ? column : first; row < end; row++)
                y[row] += x[column] *
                          incr_real_get(matrix->values, matrix->single_precision, start + row);
        }
    }
}

static void add_columns(const struct matrix *matrix, const double *x, double *y)
{
#pragma omp parallel for schedule(dynamic, 64)
    for (size_t column = 0; column < matrix->order; column++)
        for (size_t first = column, end; first < matrix->order; first = end) {
            const size_t tile_row = first / matrix->tile;
            const size_t start = matrix_index(matrix, first, column) - first;
            end = tile_row * matrix->tile + matrix_tile_side(matrix, tile_row);
            double sum = 0;
            for (size_t row = first; row < end; row++)
                sum +=
                    x[row] * incr_real_get(matrix->values, matrix->single_precision, start + row);
            y[column] += sum;
        }
}

static double norm(const double *vector, size_t count)
{
    return cblas_dnrm2((int)count, vector, 1);
}

static void copy_side(const struct right_sides *sides, size_t side, double *vector)
{
    for (size_t i = 0; i < sides->rows; i++)
        vector[i] = incr_real_get(sides->values, sides->single_precision, i * sides->count + side);
}

static double *project(const double *probe, const struct right_sides *sides)
{
    double *projections = incr_allocate(sides->count + 1, sizeof *projections);
    for (size_t i = 0; i < sides->rows * sides->count; i++)
        projections[i % sides->count] +=
            probe[i / sides->count] * incr_real_get(sides->values, sides->single_precision, i);
    return projections;
}

struct check *check_prepare(const struct matrix *matrix, const struct right_sides *sides)
{
    const size_t order = matrix->order;
    struct check *check = incr_allocate(1, sizeof *check);
    check->order = order;
    /* Rounding errors add up like a random walk. */
    check->limit = (16 + 4 * sqrt((double)order)) * matrix_epsilon(matrix);
    check->probe = incr_allocate(order, sizeof(double));
    check->image = incr_allocate(order, sizeof(double));

    double *diagonal = matrix_diagonal(matrix);
    for (size_t i = 0; i < order; i++) {
        check->probe[i] = incr_random_bits(SEED, i) & 1 ? 1 : -1;
        check->image[i] = -diagonal[i] * check->probe[i]; /* both triangles add it */
    }
    add_rows(matrix, check->probe, check->image);
    add_columns(matrix, check->probe, check->image);
    /* The diagonal bounds the norm from below, should p happen to be nearly a null vector. */
    check->norm = fmax(norm(check->image, order), norm(diagonal, order));
    free(diagonal);
    check->projections = project(check->probe, sides);
    return check;
}

static double judge(const struct check *check, double residual, const char *what)
{
    if (!(residual <= check->limit))
        incr_fail("check failed: the residual of the %s is %.3g, and rounding explains %.3g", what,
                  residual, check->limit);
    return residual;
}

double check_factor(const struct check *check, const struct matrix *factor)
{
    double *half = incr_allocate(check->order, sizeof *half);
    double *difference = incr_allocate(check->order, sizeof *difference);
    add_columns(factor, check->probe, half);
    add_rows(factor, half, difference);
    for (size_t i = 0; i < check->order; i++)
        difference[i] -= check->image[i];
    const double residual = norm(difference, check->order) / check->norm;
    free(half);
    free(difference);
    return judge(check, residual, "factor");
}

/* A is symmetric, so p . (A x - b) = (A p) . x - p . b. */
double check_solution(const struct check *check, const struct right_sides *solution)
{
    double *x = incr_allocate(check->order, sizeof *x);
    double worst = 0;
    for (size_t side = 0; side < solution->count; side++) {
        copy_side(solution, side, x);
        const double error =
            fabs(cblas_ddot((int)check->order, check->image, 1, x, 1) - check->projections[side]);
        if (error != 0)
            worst =
                fmax(worst, judge(check, error / check->norm / norm(x, check->order), "solution"));
    }
    free(x);
    return worst;
}

void check_free(struct check *check)
{
    if (!check)
        return;
    free(check->probe);
    free(check->image);
    free(check->projections);
    free(check);
}
