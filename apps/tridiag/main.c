/* incr-tridiag: solves batches of tridiagonal systems on CPUs and OpenCL devices. */
#include "apps/common/data.h"
#include "apps/common/error.h"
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

static const struct argp argp = {
    .args_doc = "[FILE]",
    .doc = "Solve a batch of tridiagonal systems by the sweep, on CPUs and OpenCL devices."
           "\vFILE is a .npy of shape (4, systems, n): lower, diagonal, upper, right side. One "
           "system may also be a table with these as its four rows or columns. Without FILE, a "
           "batch is generated.",
};

static struct incr_options parse_options(int argc, char **argv, struct incr_tridiag_shape *shape)
{
    size_t systems = 0, rows = 0;
    bool cyclic = false;
    const struct incr_command command = {
        .argp = &argp,
        .options =
            (struct incr_option[]){
                {"cyclic", NULL, "lower[0] multiplies x[n-1], and upper[n-1] multiplies x[0]",
                 .flag = &cyclic},
                {"systems", "N", "Systems in the generated batch (default 32768)",
                 .count = &systems, 1, INCR_ARRAY_MAX_VALUES},
                {"size", "N", "Rows in each generated system (default 256)", .count = &rows, 1,
                 INCR_ARRAY_MAX_COLUMNS, .letter = 'n'},
                {0}},
        .columns_help =
            "In a table of equations, the columns of lower, diagonal, upper and right side",
        .tile_help = "Systems in a tile",
        .output_help = "Write the solutions, of shape (systems, n), as .npy, .mtx or CSV",
        .has_loop = true,
    };
    const struct incr_options options = incr_parse_options(argc, argv, &command);
    if (options.path && (systems || rows))
        incr_fail_usage("--systems and --size are for the generated batch; a FILE has its own");
    *shape = (struct incr_tridiag_shape){.count = systems ? systems : DEFAULT_SYSTEMS,
                                         .n = rows ? rows : DEFAULT_ROWS,
                                         .cyclic = cyclic,
                                         .single_precision = options.single_precision};
    return options;
}

int main(int argc, char **argv)
{
    struct incr_tridiag_shape shape;
    const struct incr_options options = parse_options(argc, argv, &shape);
    struct batch_file file = {0};
    if (options.path)
        file = batch_open(options.path, incr_selection_of(&options), &shape);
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
                               "cyclic", shape.cyclic != 0,           //
                               "tile", (json_int_t)tiling.tile_items, //
                               "rows_per_second", (double)(shape.count * shape.n) / run.seconds);
    if (options.check)
        json_object_set_new(result, "residual", json_real(check_residuals(&batch)));
    if (output)
        batch_write_solutions(&batch, output);
    incr_output_commit(output);
    incr_result_print(result, &options, &run);
    incr_data_free(batch.arrays[0]);
    return EXIT_SUCCESS;
}
