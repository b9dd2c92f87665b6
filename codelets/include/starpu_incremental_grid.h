/* Halo grids: 2-D and 3-D stencils on CPUs and OpenCL devices, in one process or on MPI ranks.
 *
 * Every rank makes the same calls in the same order, from one thread. A function that can fail
 * returns 0 or a negative errno value, the same on every rank, and names the cause on stderr.
 * Axis 0 is x, along which cells are adjacent in memory; then come y and z. */
#ifndef STARPU_INCREMENTAL_GRID_H
#define STARPU_INCREMENTAL_GRID_H

#include <starpu_incremental.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Starting ---- */

/* In place of starpu_init() and starpu_shutdown(). Under an MPI launcher, or once the program has
 * initialised MPI itself, they start and stop StarPU-MPI too. `conf` may be NULL.
 * StarPU's background cleaner is turned off, unless STARPU_MINIMUM_CLEAN_BUFFERS is set.
 * Errors: starpu_init()'s, -ENOSYS for several ranks in a build without MPI, and -ENOTCONN if MPI
 * does not see the other ranks that a launcher started. */
int incr_grid_init(struct starpu_conf *conf);
void incr_grid_shutdown(void);

/* In MPI_COMM_WORLD. Without MPI they are 0 and 1. */
int incr_grid_rank(void);
int incr_grid_rank_count(void);

/* ---- Declaring a grid ---- */

/* The cells that one call of a stencil updates. For x, y and z below `count`, the cell at
 * first + (x, y, z) in the grid has the index start + x + y * stride[1] + z * stride[2] in both
 * `in` and `out`. OpenCL source sees the same struct. */
struct incr_grid_box {
    int64_t first[3];
    int64_t count[3];
    int64_t stride[3];
    int64_t start;
    int64_t step; /* how many steps came before this one */
};

/* Writes every cell of `box` in `out`. It may read `in` as far as the halo around the box. */
typedef void incr_grid_stencil(const void *in, void *out, const struct incr_grid_box *box,
                               const void *arg);

/* Zero is a default for all but `name`, `size`, `halo` and one of `cpu` and `source`. Nothing here
 * has to outlive incr_grid_create(). */
struct incr_grid_spec {
    const char *name; /* of the stencil, in reports and traces */
    size_t size[3];   /* in cells, fixed edges included; size[2] is 0 for a 2-D grid */
    size_t halo;      /* how far the stencil reaches */
    bool corners;     /* it also reads cells that are off the axes, as a 9-point stencil does */
    /* An axis wraps around, or else the `halo` outermost cells at both its ends never change. */
    bool periodic[3];
    bool single_precision; /* cells are floats, not doubles */

    incr_grid_stencil *cpu;
    /* OpenCL C, in which `real` is the cells' type. It defines
     *
     *     __kernel void stencil(__global const real *in, __global real *out,
     *                           struct incr_grid_box box)
     *
     * with `arg` by value as a fourth parameter unless `arg_size` is 0. Work-item (x, y, z) updates
     * that cell of the box, and must do nothing if it lies outside. */
    const char *source;
    /* Above 1, work-item (x, y, z) updates this many rows instead, from row y * rows_per_item. */
    size_t rows_per_item;
    const void *arg;
    size_t arg_size;

    /* The most cells that a tile has along each axis, where 0 is the whole axis. With all three 0,
     * tiles are chosen to suit the workers. */
    size_t tile[3];
    /* For each rank, its share of the tiles at the start. NULL guesses from the ranks' workers. */
    const double *shares;
    bool fixed_split; /* tiles never move between ranks unasked */
    /* The steps that the program will make in all. If that is unknown, a move must pay for itself
     * within the present incr_grid_step(), or within as many steps again as were made so far. */
    size_t planned_steps;
};

struct incr_grid;

/* Makes a grid of zeros. Each rank holds two copies of its own tiles, and nothing of the others'.
 * Errors: -EINVAL for a wrong `spec`, -ENODEV if a rank cannot run the stencil, -ENOMEM. */
int incr_grid_create(const struct incr_grid_spec *spec, struct incr_grid **grid);

/* Waits for all of StarPU's tasks and frees the grid, before incr_grid_shutdown(). Accepts NULL. */
void incr_grid_destroy(struct incr_grid *grid);

/* ---- Cells in and out ---- */

/* Handles `count` whole layers from layer `first`, packed in `cells`. A layer is a row of a 2-D
 * grid or a plane of a 3-D one. Layers come in rising order, a few megabytes at a time. */
typedef void incr_grid_layers(void *cells, size_t first, size_t count, void *context);

/* Sets every cell. Each rank calls `provide` for the layers that its tiles need. Error: -ENOMEM. */
int incr_grid_fill(struct incr_grid *grid, incr_grid_layers *provide, void *context);

/* Passes every layer to `receive` on rank 0. Error: -ENOMEM. */
int incr_grid_gather(struct incr_grid *grid, incr_grid_layers *receive, void *context);

/* ---- Computing ---- */

/* Submits steps, and returns while the last of them still run. */
void incr_grid_step(struct incr_grid *grid, size_t steps);

/* Returns when every rank has ended its steps and has its cells in main memory. The functions that
 * read a grid wait by themselves, so this is for timing. */
void incr_grid_wait(struct incr_grid *grid);

enum incr_grid_reduction {
    INCR_GRID_SUM,
    INCR_GRID_MIN,
    INCR_GRID_MAX,
    INCR_GRID_MAX_CHANGE /* the largest absolute change of a cell in the last step; 0 before any */
};

/* Reduces all cells, each tile where it is, and gives every rank the result. A NaN gives NaN. */
double incr_grid_reduce(struct incr_grid *grid, enum incr_grid_reduction reduction);

/* ---- Ranks ---- */

/* Moves tiles now, so that each rank has its share of them. Errors: -EINVAL, and -ENOMEM, after
 * which the tiles are where they were. */
int incr_grid_move(struct incr_grid *grid, const double *shares);

/* How many tiles the rank has now. Any rank may ask alone. */
size_t incr_grid_tiles_on(const struct incr_grid *grid, int rank);

enum incr_grid_figure {
    INCR_GRID_HALO_BYTES,        /* of halos that went to another rank or memory node */
    INCR_GRID_MIGRATIONS,        /* tiles that went to another rank */
    INCR_GRID_MIGRATION_BYTES,   /* and their size */
    INCR_GRID_DEVICE_MOVES,      /* steps that took a tile to another memory node of its rank */
    INCR_GRID_DEVICE_MOVE_BYTES, /* and those tiles' size */
    INCR_GRID_CELLS_PER_SECOND   /* after the first step, which brings tiles to their devices */
};

/* Waits for the steps, and gives a figure for the run so far, summed over the ranks. */
double incr_grid_measure(struct incr_grid *grid, enum incr_grid_figure figure);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
