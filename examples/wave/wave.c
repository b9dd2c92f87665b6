/* A ripple in a square tank with reflecting walls, slowed by a round shoal in the middle.
 * Usage: wave SIDE STEPS FILE. It goes on from FILE if that exists, and saves there as it goes. */
#include "wave.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void step_on_cpu(const void *const *in, void *const *out, const struct incr_grid_box *box,
                        const void *arg)
{
    const double *restrict u = in[HEIGHT], *restrict speed = in[SPEED], dt = *(const double *)arg;
    double *restrict next = out[HEIGHT];
    for (int64_t y = 0, row = box->stride[1]; y < box->count[1]; y++)
        for (int64_t x = 0, i = box->start + y * row; x < box->count[0]; x++, i++)
            LEAPFROG;
}

#define QUOTE(...) #__VA_ARGS__
#define SOURCE(...) QUOTE(__VA_ARGS__)
static const char source[] =
    SOURCE(__kernel void stencil(__global const real *u, __global real *next,
                                 __global const real *speed, struct incr_grid_box box, double dt) {
        const long x = get_global_id(0), y = get_global_id(1), row = box.stride[1];
        const long i = box.start + x + y * row;
        if (x < box.count[0] && y < box.count[1])
            LEAPFROG;
    });

/* NULL unless wave.cu is linked in. */
__attribute__((weak)) void step_on_cuda(const void *const *in, void *const *out,
                                        const struct incr_grid_box *box, const void *arg,
                                        incr_cuda_stream stream);

static size_t side;

static void start(void *cells, size_t first_row, size_t rows, void *field)
{
    for (size_t i = 0; i < rows * side; i++) {
        const size_t column = i % side, row = first_row + i / side;
        const double x = (column + 0.5) / side, y = (row + 0.5) / side;
        const double drop = exp(-pow(hypot(x - 0.2, y - 0.3) / 0.05, 2));
        const double speed = hypot(x - 0.5, y - 0.5) < 0.2 ? 0.5 : 1;
        ((double *)cells)[i] = *(const int *)field == HEIGHT ? drop : speed;
    }
}

static int simulate(struct incr_grid *grid, size_t steps, const char *path)
{
    int status = incr_grid_load(grid, path, NULL, 0);
    if (status == -ENOENT) /* at rest: the previous level starts equal to the present one */
        status = incr_grid_fill_field(grid, HEIGHT, start, &(int){HEIGHT}) ||
                 incr_grid_fill_field(grid, SPEED, start, &(int){SPEED});
    while (status == 0 && incr_grid_step_count(grid) < steps) {
        const size_t left = steps - incr_grid_step_count(grid);
        status =
            incr_grid_step(grid, left < 1000 ? left : 1000) || incr_grid_save(grid, path, NULL, 0);
        const double norm = incr_grid_reduce_field(grid, HEIGHT, INCR_GRID_L2_NORM);
        if (status == 0 && incr_grid_rank() == 0)
            printf("step %zu: L2 norm %.6f\n", incr_grid_step_count(grid), norm);
    }
    return status;
}

int main(int argc, char **argv)
{
    char *ends[2] = {0};
    const long steps = argc == 4 ? strtol(argv[2], &ends[1], 10) : 0;
    if (steps < 1 || *ends[1] || (long)(side = strtol(argv[1], ends, 10)) < 1 || *ends[0]) {
        fputs("usage: wave SIDE STEPS FILE, with whole numbers above 0\n", stderr);
        return 2;
    }
    const double dt = 0.5; /* a cell is 1 wide */
    const struct incr_grid_spec spec = {
        .name = "wave",
        .size = {side, side},
        .halo = 1,
        .axes_only = true,
        .reflecting = INCR_GRID_ALL_SIDES,
        .fields = {[HEIGHT] = {"height", INCR_GRID_PREVIOUS},
                   [SPEED] = {"speed", INCR_GRID_CONSTANT | INCR_GRID_NO_HALO}},
        .cpu_fields = step_on_cpu,
        .source = source,
        .cuda_fields = step_on_cuda,
        .arg = &dt,
        .arg_size = sizeof dt,
        .planned_steps = steps,
    };
    struct incr_grid *grid;
    if (incr_grid_init(NULL) != 0)
        return 1;
    const bool failed = incr_grid_create(&spec, &grid) || simulate(grid, steps, argv[3]);
    incr_grid_destroy(grid);
    incr_grid_shutdown();
    return failed;
}
