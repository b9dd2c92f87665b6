/* incr-laplace, from its command line to its result. */
#include "apps/arrays/array.h"
#include "apps/arrays/foreign.h"
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/ranks.h"
#include "apps/common/result.h"
#include "apps/laplace/check.h"
#include "apps/laplace/heat_map.h"
#include "apps/laplace/solve.h"
#include "codelets/kernels/laplace/laplace.h"

#include <math.h>
#include <stdlib.h>

/* Where the rows of the result go, on rank 0. Any but `input` may be NULL. */
struct sinks {
    const struct input *input;
    struct incr_output *output;
    struct heat_map *heat_map;
    struct check *check;
};

static size_t planned_steps(const struct settings *settings, const struct input *input)
{
    const double usual_e_folds = 16; /* of the error, to the default goal */
    const double rate = convergence_of(input->rows, input->columns, input->single_precision).rate;
    if (settings->is_chebyshev)
        return (size_t)fmin(usual_e_folds / rate, (double)settings->iterations);
    return settings->tolerance < 0 ? settings->iterations : 0;
}

static struct incr_grid *start_and_load(const struct settings *settings, struct input *input)
{
    const double cells = (double)input->rows * (double)input->columns;
    incr_require_memory(2 * cells * (double)incr_real_bytes(settings->common.single_precision) /
                            incr_rank_count(),
                        "two copies of a %zu x %zu grid", input->rows, input->columns);
    incr_runtime_start();
    struct incr_grid_spec spec =
        incr_laplace_stencil(input->single_precision, settings->is_chebyshev);
    spec.size[0] = input->columns;
    spec.size[1] = input->rows;
    spec.tile[0] = spec.tile[1] = settings->common.tile;
    spec.shares = settings->shares;
    spec.fixed_split = settings->fixed_split;
    spec.planned_steps = planned_steps(settings, input);
    struct incr_grid *grid = NULL;
    incr_require(incr_grid_create(&spec, &grid), "make the grid");
    incr_require(incr_grid_fill(grid, input_read, input), "fill the grid");
    incr_ranks_merge(&input->edge_magnitude, 1, INCR_MERGE_MAX);
    return grid;
}

static void add_traffic(json_t *result, struct incr_grid *grid, size_t bytes_per_cell)
{
    static const char *const names[] = {
        [INCR_GRID_HALO_BYTES] = "halo_bytes",
        [INCR_GRID_MIGRATIONS] = "migrations",
        [INCR_GRID_MIGRATION_BYTES] = "migration_bytes",
        [INCR_GRID_DEVICE_MOVES] = "device_moves",
        [INCR_GRID_DEVICE_MOVE_BYTES] = "device_move_bytes",
    };
    for (unsigned figure = 0; figure < sizeof names / sizeof *names; figure++)
        json_object_set_new(result, names[figure],
                            json_integer((json_int_t)incr_grid_measure(grid, figure)));
    const double cells_per_s = incr_grid_measure(grid, INCR_GRID_CELLS_PER_SECOND);
    json_object_set_new(result, "step_gb_per_s",
                        json_real(round((double)bytes_per_cell * cells_per_s / 1e6) / 1e3));
}

static json_t *describe(struct incr_grid *grid, const struct input *input,
                        const struct outcome *outcome, const struct settings *settings)
{
    json_t *tiles = json_array();
    for (int rank = 0; rank < incr_rank_count(); rank++)
        json_array_append_new(tiles, json_integer((json_int_t)incr_grid_tiles_on(grid, rank)));
    json_t *result =
        json_pack("{s:I, s:I, s:s, s:I, s:f, s:f, s:o*, s:f, s:f, s:i, s:o}",                   //
                  "rows", (json_int_t)input->rows,                                              //
                  "columns", (json_int_t)input->columns,                                        //
                  "method", settings->is_chebyshev ? "chebyshev" : "jacobi",                    //
                  "iterations", (json_int_t)outcome->look.iterations,                           //
                  "change", outcome->look.change,                                               //
                  "estimated_error", outcome->error,                                            //
                  "converged", outcome->goal < 0 ? NULL : json_boolean(outcome->has_converged), //
                  "min", outcome->look.lowest,                                                  //
                  "max", outcome->look.highest,                                                 //
                  "ranks", incr_rank_count(),                                                   //
                  "tiles", tiles);
    add_traffic(result, grid,
                (2 + settings->is_chebyshev) * incr_real_bytes(settings->common.single_precision));
    return result;
}

static void take_rows(void *cells, size_t first, size_t count, void *context)
{
    const struct sinks *sinks = context;
    const struct input *input = sinks->input;
    if (sinks->check)
        check_rows(sinks->check, cells, first, count);
    if (sinks->heat_map)
        heat_map_add(sinks->heat_map, cells, first, count);
    else if (sinks->output)
        incr_write_rows(sinks->output,
                        &(struct incr_array_shape){.rows = input->rows, .columns = input->columns},
                        &(struct incr_rows){cells, incr_real_type(input->single_precision), first,
                                            count, input->columns});
}

static void gather(struct incr_grid *grid, struct sinks *sinks, const struct outcome *outcome)
{
    if (sinks->output && incr_has_extension(sinks->output->path, ".png"))
        sinks->heat_map = heat_map_start(sinks->input, outcome->look.lowest, outcome->look.highest);
    if (sinks->check)
        check_iterate(sinks->check, outcome->look.iterations);
    incr_require(incr_grid_gather(grid, take_rows, sinks), "gather the grid");
}

static void finish(const struct sinks *sinks, json_t *result)
{
    if (sinks->check)
        json_object_set_new(result, "error", json_real(check_finish(sinks->check)));
    if (sinks->heat_map)
        heat_map_finish(sinks->heat_map, sinks->output);
    incr_output_commit(sinks->output);
}

/* Only rank 0 fails, since a launcher would kill it for another's failure while it still writes. */
static int exit_status(const struct outcome *outcome, const struct settings *settings)
{
    if (outcome->goal < 0 || outcome->has_converged || incr_rank() > 0)
        return EXIT_SUCCESS;
    const bool was_stopped = outcome->look.iterations == settings->iterations;
    incr_warn("not converged: the %s is still %g after %zu iterations%s",
              settings->is_chebyshev ? "estimated error" : "change",
              settings->is_chebyshev ? outcome->error : outcome->look.change,
              outcome->look.iterations, was_stopped ? "" : ", and rounding allows no less");
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    incr_ranks_start();
    const struct settings settings = parse_settings(argc, argv);
    struct input input = input_open(&settings);
    struct sinks sinks = {.input = &input};
    if (incr_rank() == 0) {
        sinks.output = incr_output_open(settings.common.output);
        sinks.check = settings.common.check ? check_start(&input, settings.is_chebyshev) : NULL;
    }
    incr_ranks_proceed();
    struct incr_grid *grid = start_and_load(&settings, &input);

    incr_run_begin();
    struct outcome outcome = laplace_solve(grid, &input, &settings);
    const struct incr_run run = incr_run_end();

    laplace_examine(grid, &input, &settings, &outcome);
    json_t *result = describe(grid, &input, &outcome, &settings);
    if (settings.common.output || settings.common.check)
        gather(grid, &sinks, &outcome);
    incr_grid_destroy(grid);
    incr_runtime_stop();
    incr_ranks_stop();

    finish(&sinks, result);
    if (incr_rank() == 0)
        incr_result_print(result, &settings.common, &run);
    else
        json_decref(result);
    input_close(&input);
    free(settings.shares);
    return exit_status(&outcome, &settings);
}
