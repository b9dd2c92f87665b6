/* incr-cholesky: factorises a symmetric positive definite matrix on CPUs and GPUs. */
#include "apps/cholesky/check.h"
#include "apps/cholesky/factorise.h"
#include "apps/cholesky/files.h"
#include "apps/cholesky/generate.h"
#include "apps/common/error.h"
#include "apps/common/number.h"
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

enum option_key {
    OPTION_RHS = 0x200,
    OPTION_RHS_HEADER,
    OPTION_COLUMNS
};

struct settings {
    const char *path, *rhs_path, *columns;
    size_t rhs_header_line;
    size_t order; /* 0: not given */
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case 'n':
        settings->order = incr_parse_count("--size", text, 1, MAX_ORDER);
        return 0;
    case OPTION_RHS:
        settings->rhs_path = text;
        return 0;
    case OPTION_RHS_HEADER:
        settings->rhs_header_line = incr_parse_header("--rhs-header", text);
        return 0;
    case OPTION_COLUMNS:
        settings->columns = text;
        return 0;
    case ARGP_KEY_ARG:
        if (settings->path)
            incr_fail_usage("one matrix at a time; a right side goes after --rhs: '%s'", text);
        settings->path = text;
        return 0;
    case ARGP_KEY_END:
        if (settings->path && settings->order)
            incr_fail_usage("--size is for the generated matrix; a FILE has its own");
        if (!settings->path && settings->columns)
            incr_fail_usage("--columns needs a FILE");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option own_options[] = {
    {"size", 'n', "N", 0, "Order of the generated matrix (default 4096)", 0},
    {"rhs", OPTION_RHS, "FILE", 0, "Solve A X = B for the columns of FILE", 0},
    {"rhs-header", OPTION_RHS_HEADER, "LINE|none", 0, "As --header, for the file of --rhs", 0},
    {"columns", OPTION_COLUMNS, "LIST", 0,
     "The matrix's columns in FILE, by number or name, as in 2-101", 0},
    {0},
};

static const struct argp argp = {
    .options = own_options,
    .parser = parse_option,
    .args_doc = "[FILE]",
    .doc = "Factorise a symmetric positive definite matrix as L L', on CPUs and GPUs."
           "\vFILE is Matrix Market, .npy or CSV; - is standard input. Without it, a dense matrix "
           "is generated.",
};

static const struct incr_command command = {
    .argp = &argp,
    .tile_help = "Side of a tile",
    .output_help = "Write the solution or, without --rhs, the factor L (.npy, .mtx or CSV)",
    .reads_table = true,
};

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
    const size_t area = incr_tiling(side * side, incr_real_bytes(options), SIZE_MAX).tile_items;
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
    struct settings settings = {0};
    const struct incr_options options = incr_parse_options(argc, argv, &command, &settings);
    const struct incr_selection selection = incr_selection_of(&options, settings.columns);
    struct incr_array *array = settings.path ? open_matrix(settings.path, selection) : NULL;
    const size_t generated_order = settings.order ? settings.order : DEFAULT_ORDER;
    const size_t order = array ? incr_array_shape(array)->rows : generated_order;
    struct right_sides sides = {0};
    if (settings.rhs_path)
        sides = read_right_sides(settings.rhs_path, settings.rhs_header_line, order,
                                 options.single_precision);
    struct incr_output *output = incr_output_open(options.output);
    warn_of_slow_blas();

#ifdef INCR_HAVE_CUSOLVER
    incr_runtime_allow_cuda();
#endif
    incr_runtime_start();
    struct matrix matrix = allocate_matrix(order, &options);
    if (array)
        read_matrix(array, settings.path, &matrix);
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
    matrix_free(&matrix);
    return EXIT_SUCCESS;
}
