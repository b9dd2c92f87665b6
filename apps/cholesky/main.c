/* incr-cholesky: factorises a symmetric positive definite matrix on CPUs and GPUs. */
#include "apps/cholesky/check.h"
#include "apps/cholesky/factorise.h"
#include "apps/cholesky/files.h"
#include "apps/common/data.h"
#include "apps/common/error.h"
#include "apps/common/result.h"
#include "apps/common/tiling.h"
#include "config.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_ORDER = 4096,
    MAX_ORDER = 1 << 20,
    /* About a minute of StarPU's own work. */
    MANY_TASKS = 10000000
};

static const struct argp argp = {
    .args_doc = "[FILE]",
    .doc = "Factorise a symmetric positive definite matrix as L L', on CPUs and GPUs."
           "\vFILE is Matrix Market, .npy or CSV; - is standard input. Without it, a dense matrix "
           "is generated.",
};

static struct incr_options parse_options(int argc, char **argv, size_t *order,
                                         const char **rhs_path, const char **rhs_header)
{
    const struct incr_command command = {
        .argp = &argp,
        .options =
            (struct incr_option[]){
                {"size", "N", "Order of the generated matrix (default 4096)", .count = order, 1,
                 MAX_ORDER, .letter = 'n'},
                {"rhs", "FILE", "Solve A X = B for the columns of FILE", .text = rhs_path},
                {"rhs-header", "LINE|none", "As --header, for the file of --rhs",
                 .text = rhs_header},
                {0}},
        .columns_help = "The matrix's columns in FILE, by number or name, as in 2-101",
        .tile_help = "Side of a tile",
        .output_help = "Write the solution or, without --rhs, the factor L (.npy, .mtx or CSV)",
    };
    const struct incr_options options = incr_parse_options(argc, argv, &command);
    if (options.path && *order)
        incr_fail_usage("--size is for the generated matrix; a FILE has its own");
    return options;
}

/* OpenBLAS takes a processor newer than itself for one of 2004, and is then several times slower.
 */
static void warn_of_slow_blas(void)
{
#ifdef __x86_64__
    if (strcmp(openblas_get_corename(), "Prescott") == 0 && __builtin_cpu_supports("avx2"))
        incr_warn(
            "OpenBLAS does not know this processor and will be slow; set OPENBLAS_CORETYPE=%s",
            __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell");
#endif
}

static struct matrix allocate_matrix(size_t order, const struct incr_options *options)
{
    const size_t wanted = options->tile ? options->tile : default_tile(order);
    const size_t side = wanted < order ? wanted : order;
    /* As much of that square as the devices can take. */
    const size_t area =
        incr_tiling(side * side, incr_real_bytes(options->single_precision), SIZE_MAX).tile_items;
    const struct matrix matrix =
        matrix_allocate(order, (size_t)sqrt((double)area), options->single_precision);
    if (count_tasks(&matrix) > MANY_TASKS)
        incr_warn("tiles of %zu make %zu tasks, which will take long; a larger --tile is faster",
                  matrix.tile, count_tasks(&matrix));
    return matrix;
}

/* A pivot is its diagonal entry less a sum of squares. One within rounding of zero may as well
 * have been negative: the matrix is singular as far as this precision can tell. */
static double log_determinant(const struct matrix *factor, const double *diagonal)
{
    double sum = 0;
    for (size_t i = 0; i < factor->order; i++) {
        const double root = matrix_get(factor, i, i);
        if (!(root * root > 4 * matrix_epsilon(factor) * diagonal[i]))
            incr_fail("the matrix is not positive definite%s: pivot %zu of %zu is %s",
                      factor->single_precision ? " in single precision" : "", i + 1, factor->order,
                      root > 0 ? "zero but for rounding" : "zero or negative");
        sum += 2 * log(root);
    }
    return sum;
}

/* One number for each row, or with several right sides one list. */
static json_t *describe_solution(const struct right_sides *solution)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < solution->rows; i++) {
        json_t *row = solution->count > 1 ? json_array() : json_incref(rows);
        for (size_t j = i * solution->count; j < (i + 1) * solution->count; j++)
            json_array_append_new(
                row, json_real(incr_real_get(solution->values, solution->single_precision, j)));
        if (row != rows)
            json_array_append(rows, row);
        json_decref(row);
    }
    return rows;
}

static json_t *describe_factor(const struct matrix *factor, const double *diagonal, double seconds)
{
    const double order = (double)factor->order;
    return json_pack("{s:I, s:I, s:I, s:f, s:f}",                 //
                     "size", (json_int_t)factor->order,           //
                     "tile", (json_int_t)factor->tile,            //
                     "tasks", (json_int_t)count_tasks(factor),    //
                     "logdet", log_determinant(factor, diagonal), //
                     "gflops", order * order * order / 3 / seconds / 1e9);
}

int main(int argc, char **argv)
{
    size_t order = 0;
    const char *rhs_path = NULL, *rhs_header = NULL;
    const struct incr_options options = parse_options(argc, argv, &order, &rhs_path, &rhs_header);
    const size_t rhs_header_line = incr_parse_header("--rhs-header", rhs_header);
    struct incr_array *array =
        options.path ? open_matrix(options.path, incr_selection_of(&options)) : NULL;
    if (!order)
        order = array ? incr_array_shape(array)->rows : DEFAULT_ORDER;
    struct right_sides sides = {0};
    if (rhs_path)
        sides = read_right_sides(rhs_path, rhs_header_line, order, options.single_precision);
    struct incr_output *output = incr_output_open(options.output);
    warn_of_slow_blas();

#ifdef INCR_HAVE_CUSOLVER
    incr_runtime_allow_cuda();
#endif
    incr_runtime_start();
    struct matrix matrix = allocate_matrix(order, &options);
    if (array)
        read_matrix(array, options.path, &matrix);
    else
        generate_matrix(&matrix);
    incr_array_close(array);
    double *diagonal = matrix_diagonal(&matrix);
    struct check *check = options.check ? check_prepare(&matrix, &sides) : NULL;
    const struct incr_run run = factorise(&matrix);
    incr_runtime_stop();

    json_t *result = describe_factor(&matrix, diagonal, run.seconds);
    if (check)
        json_object_set_new(result, "residual", json_real(check_factor(check, &matrix)));
    if (sides.values)
        solve(&matrix, &sides);
    if (sides.values && check)
        json_object_set_new(result, "solution_residual", json_real(check_solution(check, &sides)));

    if (sides.values && output)
        write_solution(&sides, output);
    else if (sides.values)
        json_object_set_new(result, "solution", describe_solution(&sides));
    else if (output)
        write_factor(&matrix, output);
    incr_output_commit(output);
    incr_result_print(result, &options, &run);

    check_free(check);
    free(diagonal);
    free(sides.values);
    incr_data_free(matrix.values);
    return EXIT_SUCCESS;
}
