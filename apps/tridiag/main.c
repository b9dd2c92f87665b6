/* incr-tridiag: solves batches of tridiagonal systems on CPUs and OpenCL devices. */
#include "apps/arrays/array.h"
#include "apps/common/error.h"
#include "apps/common/number.h"
#include "apps/common/result.h"
#include "apps/common/self_sizing.h"
#include "apps/tridiag/check.h"
#include "apps/tridiag/tiled.h"
#include "codelets/kernels/tridiag/codelet.h"

#include <stdlib.h>

enum {
    DEFAULT_SYSTEMS = 32768,
    DEFAULT_ROWS = 256
};

enum option_key {
    OPTION_CYCLIC = 0x200,
    OPTION_SYSTEMS,
    OPTION_COLUMNS
};

struct settings {
    const char *path, *columns;
    size_t systems, rows; /* 0: not given */
    bool cyclic;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct settings *settings = state->input;
    switch (key) {
    case OPTION_CYCLIC:
        settings->cyclic = true;
        return 0;
    case OPTION_SYSTEMS:
        settings->systems = incr_parse_count("--systems", text, 1, INCR_ARRAY_MAX_VALUES);
        return 0;
    case 'n':
        settings->rows = incr_parse_count("--size", text, 1, INCR_ARRAY_MAX_COLUMNS);
        return 0;
    case OPTION_COLUMNS:
        settings->columns = text;
        return 0;
    case ARGP_KEY_ARG:
        if (settings->path)
            incr_fail_usage("one FILE at a time; '%s' is a second", text);
        settings->path = text;
        return 0;
    case ARGP_KEY_END:
        if (settings->path && (settings->systems || settings->rows))
            incr_fail_usage("--systems and --size are for the generated batch; a FILE has its own");
        if (!settings->path && settings->columns)
            incr_fail_usage("--columns needs a FILE");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option own_options[] = {
    {"cyclic", OPTION_CYCLIC, NULL, 0, "lower[0] multiplies x[n-1], and upper[n-1] multiplies x[0]",
     0},
    {"systems", OPTION_SYSTEMS, "N", 0, "Systems in the generated batch (default 32768)", 0},
    {"size", 'n', "N", 0, "Rows in each generated system (default 256)", 0},
    {"columns", OPTION_COLUMNS, "LIST", 0,
     "In a table of equations, the columns of lower, diagonal, upper and right side", 0},
    {0},
};

static const struct argp argp = {
    .options = own_options,
    .parser = parse_option,
    .args_doc = "[FILE]",
    .doc = "Solve a batch of tridiagonal systems by the sweep, on CPUs and OpenCL devices."
           "\vFILE is a .npy of shape (4, systems, n): lower, diagonal, upper, right side. One "
           "system may also be a table with these as its four rows or columns. Without FILE, a "
           "batch is generated.",
};

static const struct incr_command command = {
    .argp = &argp,
    .tile_help = "Systems in a tile",
    .output_help = "Write the solutions, of shape (systems, n), as .npy, .mtx or CSV",
    .has_loop = true,
    .reads_table = true,
};

int main(int argc, char **argv)
{
    struct settings settings = {0};
    const struct incr_options options = incr_parse_options(argc, argv, &command, &settings);
    struct incr_tridiag_shape shape = {
        .count = settings.systems ? settings.systems : DEFAULT_SYSTEMS,
        .n = settings.rows ? settings.rows : DEFAULT_ROWS,
        .cyclic = settings.cyclic,
        .single_precision = options.single_precision,
    };
    struct batch_file file = {0};
    if (settings.path)
        file = batch_open(settings.path, incr_selection_of(&options, settings.columns), &shape);
    struct incr_output *output = incr_output_open(options.output);

    incr_runtime_start();
    struct batch batch = batch_allocate(shape);
    if (file.array)
        batch_read(&batch, &file);
    else
        batch_generate(&batch);
    incr_array_close(file.array);
    const struct incr_tiling tiling = choose_tiling(&batch, options.tile);
    const struct incr_loop_spec loop = incr_tridiag_loop(&batch.shape, batch.arrays);
    const struct incr_run run =
        options.self_sizing ? incr_self_sizing_run(&loop) : solve_tiled(&batch, &tiling);
    incr_runtime_stop();

    require_solutions(&batch);
    json_t *result = json_pack("{s:I, s:I, s:b, s:I, s:f}",           //
                               "systems", (json_int_t)shape.count,    //
                               "size", (json_int_t)shape.n,           //
                               "cyclic", settings.cyclic,             //
                               "tile", (json_int_t)tiling.tile_items, //
                               "rows_per_second", (double)(shape.count * shape.n) / run.seconds);
    if (options.check)
        json_object_set_new(result, "residual", json_real(check_residuals(&batch)));
    if (output)
        batch_write_solutions(&batch, output);
    incr_output_commit(output);
    incr_result_print(result, &options, &run);
    batch_free(&batch);
    return EXIT_SUCCESS;
}
