/* A column of water collapses in a square tank: the shallow-water equations with an adaptive step,
 * inside a program that makes its own MPI calls.
 * Usage: shallow SIDE FRAMES. It writes tank.hdf.series, and goes on from tank.sav. */
#include <errno.h>
#include <math.h>
#include <mpi.h>
#include <starpu_incremental_grid.h>
#include <stdio.h>
#include <stdlib.h>

#include "rusanov.cl"

enum {
    H,
    HU,
    HV
};

static const double WIDTH_M = 10, FRAME_S = 0.1, COURANT = 0.45;

static const char source[] = {
#include "rusanov.cl.inc"
};

static void step_on_cpu(const void *const *in, void *const *out, const struct incr_grid_box *box,
                        const void *ratio)
{
    for (long y = 0, row = box->stride[1]; y < box->count[1]; y++)
        for (long x = 0; x < box->count[0]; x++)
            update(in[H], out[H], in[HU], out[HU], in[HV], out[HV], box->start + x + y * row, row,
                   *(const double *)ratio);
}

static size_t side;
static double dx;

static void pour(void *const *cells, const struct incr_grid_box *box, void *context)
{
    (void)context;
    for (long y = 0; y < box->count[1]; y++)
        for (long x = 0, i = box->start + y * box->stride[1]; x < box->count[0]; x++, i++) {
            const double east = (box->first[0] + x + 0.5) * dx,
                         north = (box->first[1] + y + 0.5) * dx;
            ((double *)cells[H])[i] = hypot(east - 3, north - 4) < 1.5 ? 2 : 1;
        }
}

static void add_volume(void *const *cells, const struct incr_grid_box *box, void *volume)
{
    for (long y = 0; y < box->count[1]; y++)
        for (long x = 0, i = box->start + y * box->stride[1]; x < box->count[0]; x++, i++)
            *(double *)volume += ((const double *)cells[H])[i] * dx * dx;
}

static int advance(struct incr_grid *grid)
{
    for (double left_s = FRAME_S; left_s > 0;) {
        const double speed = incr_grid_reduce_expression(
            grid, INCR_GRID_MAX, "fmax(fabs(hu), fabs(hv)) / h + sqrt(9.81 * h)");
        const double dt = fmin(COURANT * dx / speed, left_s);
        if (!isfinite(speed) || incr_grid_set_arg(grid, &(double){dt / dx}) ||
            incr_grid_step(grid, 1))
            return 1;
        left_s -= dt;
    }
    return 0;
}

static int report(struct incr_grid *grid, MPI_Comm comm, long frame)
{
    double volume = 0, gauge = 0;
    if (incr_grid_write_frame(grid, "tank.hdf.series", frame * FRAME_S) ||
        incr_grid_save(grid, "tank.sav", &frame, sizeof frame) ||
        incr_grid_read_tiles(grid, H, add_volume, &volume) ||
        incr_grid_sample(grid, H, (size_t[]){side / 2, side / 2}, NULL, &gauge))
        return 1;
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &volume, 1, MPI_DOUBLE, MPI_SUM, comm);
    if (rank == 0)
        printf("%.1f s, step %zu: volume %.6f, depth in the middle %.6f\n", frame * FRAME_S,
               incr_grid_step_count(grid), volume, gauge);
    return 0;
}

static int simulate(MPI_Comm comm, long frames)
{
    const struct incr_grid_spec spec = {
        .name = "shallow",
        .communicator = MPI_Comm_c2f(comm),
        .size = {side, side},
        .origin = {dx / 2, dx / 2},
        .spacing = {dx, dx},
        .halo = 1,
        .axes_only = true,
        .reflecting = INCR_GRID_ALL_SIDES,
        .fields =
            {[H] = {"h", 0}, [HU] = {"hu", INCR_GRID_ALONG_X}, [HV] = {"hv", INCR_GRID_ALONG_Y}},
        .cpu_fields = step_on_cpu,
        .source = source,
        .arg = &(double){0},
        .arg_size = sizeof(double),
    };
    struct incr_grid *grid;
    if (incr_grid_create(&spec, &grid) != 0)
        return 1;
    long frame = 0;
    int status = incr_grid_load(grid, "tank.sav", &frame, sizeof frame);
    if (status == -ENOENT)
        status = incr_grid_write_tiles(grid, H, pour, NULL) || report(grid, comm, frame);
    while (status == 0 && frame < frames)
        status = advance(grid) || report(grid, comm, ++frame);
    incr_grid_destroy(grid);
    return status;
}

int main(int argc, char **argv)
{
    char *ends[2] = {0};
    const long frames = argc == 3 ? strtol(argv[2], &ends[1], 10) : 0;
    if (frames < 1 || *ends[1] || (long)(side = strtol(argv[1], ends, 10)) < 1 || *ends[0]) {
        fputs("usage: shallow SIDE FRAMES, with whole numbers above 0\n", stderr);
        return 2;
    }
    dx = WIDTH_M / side;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    const bool failed = incr_grid_init(NULL) || simulate(MPI_COMM_WORLD, frames);
    incr_grid_shutdown();
    MPI_Finalize();
    return failed;
}
