#include "apps/laplace/settings.h"

#include "apps/common/error.h"
#include "apps/common/number.h"
#include "apps/common/ranks.h"

#include <math.h>

enum {
    DEFAULT_SIZE = 1024,
    MAX_SIZE = 1 << 24,
    /* Rounding can keep a tolerance out of reach for ever. */
    DEFAULT_ITERATION_LIMIT = 1000000
};
static const size_t NOT_GIVEN = SIZE_MAX, MAX_ITERATIONS = (size_t)1 << 48;

/* -1 for NULL. */
static double parse_not_negative(const char *option, const char *text)
{
    const double value = text ? incr_parse_real(option, text) : -1;
    if (text && value < 0)
        incr_fail_usage("%s must not be negative, but is '%s'", option, text);
    return value;
}

static double *parse_shares(const char *text)
{
    const struct incr_reals shares = incr_parse_reals("--split", text);
    double total = 0;
    for (size_t i = 0; i < shares.count; i++)
        total += shares.values[i] < 0 ? NAN : shares.values[i];
    if (text && (shares.count != (size_t)incr_rank_count() || !(total > 0)))
        incr_fail_usage("--split needs one share for each rank (there are %d), none negative and "
                        "not all 0, not '%s'",
                        incr_rank_count(), text);
    return shares.values;
}

static void finish(struct settings *settings)
{
    if (settings->common.path && settings->size)
        incr_fail_usage("--size is for the generated grid; a GRID file has its own");
    if (!settings->size)
        settings->size = DEFAULT_SIZE;
    if (settings->max_error >= 0 && settings->tolerance >= 0)
        incr_fail_usage("give --max-error or --tolerance, not both");
    settings->is_chebyshev =
        settings->max_error >= 0 || (settings->tolerance < 0 && settings->iterations == NOT_GIVEN);
    if (settings->iterations == NOT_GIVEN)
        settings->iterations = settings->is_chebyshev ? MAX_ITERATIONS : DEFAULT_ITERATION_LIMIT;
}

static const struct argp argp = {
    .args_doc = "[GRID]",
    .doc = "Solve Laplace's equation by Chebyshev's or Jacobi's iteration, on CPUs, OpenCL "
           "devices and MPI ranks."
           "\vGRID is .npy, CSV or Matrix Market. Its outermost cells are fixed, and the rest is "
           "the first guess. Without it, a cold plate with two heaters on its edges is generated.",
};

struct settings parse_settings(int argc, char **argv)
{
    struct settings own = {.iterations = NOT_GIVEN};
    const char *max_error = NULL, *tolerance = NULL, *split = NULL;
    const struct incr_option options[] = {
        {"max-error", "E",
         "Stop once no cell's estimated error exceeds E (default: a millionth of the largest edge "
         "cell)",
         .text = &max_error},
        {"tolerance", "T",
         "Run Jacobi's method until no cell changes by more than T in an iteration",
         .text = &tolerance},
        {"iterations", "N", "Run exactly N of Jacobi's; with --max-error or --tolerance, at most N",
         .count = &own.iterations, 0, MAX_ITERATIONS},
        {"size", "N", "Side of the generated grid (default 1024)", .count = &own.size, 1, MAX_SIZE,
         .letter = 'n'},
        {.help = "Under mpirun:"},
        {"split", "LIST",
         "Each rank's share of the tiles at the start, as in 3,1 (default: a guess from its "
         "workers)",
         .text = &split},
        {"fixed-split", NULL, "Never move tiles between ranks", .flag = &own.fixed_split},
        {0},
    };
    const struct incr_command command = {
        .argp = &argp,
        .options = options,
        .columns_help = "The grid's columns in GRID, as in 2-101",
        .tile_help = "Longest side of a tile",
        .output_help = "Write the grid (.npy, .mtx or CSV), or a heat map of it (.png)",
    };
    const struct incr_options common = incr_parse_options(argc, argv, &command);
    own.common = common;
    own.max_error = parse_not_negative("--max-error", max_error);
    own.tolerance = parse_not_negative("--tolerance", tolerance);
    own.shares = parse_shares(split);
    finish(&own);
    return own;
}
