#include "apps/laplace/settings.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/number.h"
#include "apps/common/ranks.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SIZE = 1024,
    MAX_SIZE = 1 << 24,
    /* Rounding can keep a tolerance out of reach for ever. */
    DEFAULT_ITERATION_LIMIT = 1000000
};
static const size_t NOT_GIVEN = SIZE_MAX, MAX_ITERATIONS = (size_t)1 << 48;

enum option_key {
    OPTION_ITERATIONS = 0x200,
    OPTION_TOLERANCE,
    OPTION_MAX_ERROR,
    OPTION_COLUMNS,
    OPTION_SPLIT,
    OPTION_FIXED_SPLIT
};

static double parse_not_negative(const char *option, const char *text)
{
    const double value = incr_parse_real(option, text);
    if (value < 0)
        incr_fail_usage("%s must not be negative, but is '%s'", option, text);
    return value;
}

static double *parse_shares(const char *text)
{
    char *copy = incr_format("%s", text), *rest = copy;
    double *shares = incr_allocate((size_t)incr_rank_count(), sizeof *shares);
    double total = 0;
    int count = 0;
    for (; rest && count < incr_rank_count(); count++) {
        shares[count] = parse_not_negative("--split", strsep(&rest, ","));
        total += shares[count];
    }
    if (rest || count < incr_rank_count() || total == 0)
        incr_fail_usage("--split needs one share for each rank (there are %d), not all 0, not '%s'",
                        incr_rank_count(), text);
    free(copy);
    return shares;
}

static void finish(struct settings *settings)
{
    if (settings->path && settings->size)
        incr_fail_usage("--size is for the generated grid; a GRID file has its own");
    if (!settings->path && settings->columns)
        incr_fail_usage("--columns needs a GRID file");
    if (!settings->size)
        settings->size = DEFAULT_SIZE;
    if (settings->max_error >= 0 && settings->tolerance >= 0)
        incr_fail_usage("give --max-error or --tolerance, not both");
    settings->is_chebyshev =
        settings->max_error >= 0 || (settings->tolerance < 0 && settings->iterations == NOT_GIVEN);
    if (settings->iterations == NOT_GIVEN)
        settings->iterations = settings->is_chebyshev ? MAX_ITERATIONS : DEFAULT_ITERATION_LIMIT;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case OPTION_ITERATIONS:
        settings->iterations = incr_parse_count("--iterations", text, 0, MAX_ITERATIONS);
        return 0;
    case OPTION_TOLERANCE:
        settings->tolerance = parse_not_negative("--tolerance", text);
        return 0;
    case OPTION_MAX_ERROR:
        settings->max_error = parse_not_negative("--max-error", text);
        return 0;
    case 'n':
        settings->size = incr_parse_count("--size", text, 1, MAX_SIZE);
        return 0;
    case OPTION_COLUMNS:
        settings->columns = text;
        return 0;
    case OPTION_SPLIT:
        free(settings->shares);
        settings->shares = parse_shares(text);
        return 0;
    case OPTION_FIXED_SPLIT:
        settings->fixed_split = true;
        return 0;
    case ARGP_KEY_ARG:
        if (settings->path)
            incr_fail_usage("one grid at a time; the result's name goes after -o: '%s'", text);
        settings->path = text;
        return 0;
    case ARGP_KEY_END:
        finish(settings);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option own_options[] = {
    {"max-error", OPTION_MAX_ERROR, "E", 0,
     "Stop once no cell's estimated error exceeds E (default: a millionth of the largest edge "
     "cell)",
     0},
    {"tolerance", OPTION_TOLERANCE, "T", 0,
     "Run Jacobi's method until no cell changes by more than T in an iteration", 0},
    {"iterations", OPTION_ITERATIONS, "N", 0,
     "Run exactly N of Jacobi's; with --max-error or --tolerance, at most N", 0},
    {"size", 'n', "N", 0, "Side of the generated grid (default 1024)", 0},
    {"columns", OPTION_COLUMNS, "LIST", 0, "The grid's columns in GRID, as in 2-101", 0},
    {NULL, 0, NULL, 0, "Under mpirun:", 1},
    {"split", OPTION_SPLIT, "LIST", 0,
     "Each rank's share of the tiles at the start, as in 3,1 (default: a guess from its workers)",
     0},
    {"fixed-split", OPTION_FIXED_SPLIT, NULL, 0, "Never move tiles between ranks", 0},
    {0},
};

static const struct argp argp = {
    .options = own_options,
    .parser = parse_option,
    .args_doc = "[GRID]",
    .doc = "Solve Laplace's equation by Chebyshev's or Jacobi's iteration, on CPUs, OpenCL "
           "devices and MPI ranks."
           "\vGRID is .npy, CSV or Matrix Market. Its outermost cells are fixed, and the rest is "
           "the first guess. Without it, a cold plate with two heaters on its edges is generated.",
};

static const struct incr_command command = {
    .argp = &argp,
    .tile_help = "Longest side of a tile",
    .output_help = "Write the grid (.npy, .mtx or CSV), or a heat map of it (.png)",
    .reads_table = true,
};

struct settings parse_settings(int argc, char **argv)
{
    struct settings settings = {.iterations = NOT_GIVEN, .tolerance = -1, .max_error = -1};
    const struct incr_options common = incr_parse_options(argc, argv, &command, &settings);
    settings.common = common;
    return settings;
}
