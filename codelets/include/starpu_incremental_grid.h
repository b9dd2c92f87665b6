/* Halo grids: 2-D and 3-D stencils on CPUs and OpenCL or CUDA devices, on one or many MPI ranks.
 *
 * Every rank of a grid makes the same calls in the same order, from one thread. A function that can
 * fail returns 0 or a negative errno value, the same on every rank, and names the cause on stderr.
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
 * initialised MPI itself, they start and stop StarPU-MPI too. `conf` may be NULL. If they
 * initialise MPI, it has MPI_THREAD_MULTIPLE, and they finalise it. After a failure there is
 * nothing to stop. StarPU's background cleaner is turned off, unless STARPU_MINIMUM_CLEAN_BUFFERS
 * is set. Errors: starpu_init()'s; -ESHUTDOWN after MPI_Finalize(); -ENOTCONN if MPI does not see
 * the other ranks that a launcher started; and, for several ranks, -ENOTSUP if MPI runs without
 * MPI_THREAD_MULTIPLE, and -ENOSYS in a build without MPI. */
int incr_grid_init(struct starpu_conf *conf);
void incr_grid_shutdown(void);

/* The same for a program in which only the ranks of one communicator use StarPU. It is given as in
 * the spec below. Further error: -EINVAL for a wrong one. */
int incr_grid_init_on(int communicator, struct starpu_conf *conf);

/* Among all the ranks that were started. Without MPI they are 0 and 1. */
int incr_grid_rank(void);
int incr_grid_rank_count(void);

/* ---- Declaring a grid ---- */

/* The cells that one call of a stencil updates. For x, y and z below `count`, the cell at
 * first + (x, y, z) in the grid has the index start + x + y * stride[1] + z * stride[2] in every
 * `in` and `out`. OpenCL source sees the same struct. */
struct incr_grid_box {
    int64_t first[3];
    int64_t count[3];
    int64_t stride[3];
    int64_t start;
    int64_t step; /* how many steps came before this one */
};

/* Writes every cell of `box` in `out`. It may read `in` as far as the halo around the box. It must
 * not read `out`, unless the field has INCR_GRID_PREVIOUS. */
typedef void incr_grid_stencil(const void *in, void *out, const struct incr_grid_box *box,
                               const void *arg);

/* The same for several fields: field f is read from in[f] and written to out[f], which is NULL if
 * the field is constant. */
typedef void incr_grid_fields_stencil(const void *const *in, void *const *out,
                                      const struct incr_grid_box *box, const void *arg);

enum {
    INCR_GRID_MAX_FIELDS = 32,
    INCR_GRID_ALL_FIELDS = -1,
    INCR_GRID_MAX_NAME_BYTES = 55 /* of a field */
};

/* How a stencil uses a field. With none of these it reads the field within the halo, and writes
 * it. */
enum {
    /* Only read. Its halo is set when it is filled, and never exchanged. */
    INCR_GRID_CONSTANT = 1 << 0,
    /* Until the stencil writes a cell of `out`, that cell holds the previous time level: what `in`
     * held one step ago. Only the cell that is being updated may be read there. */
    INCR_GRID_PREVIOUS = 1 << 1,
    /* Read only at the cell that is being updated, so no halo is exchanged. */
    INCR_GRID_NO_HALO = 1 << 2,
    /* A vector's component along that axis, whose mirror image in a wall across the axis has the
     * opposite sign. */
    INCR_GRID_ALONG_X = 1 << 3,
    INCR_GRID_ALONG_Y = 1 << 4,
    INCR_GRID_ALONG_Z = 1 << 5,
    /* Left out of frames. */
    INCR_GRID_NO_OUTPUT = 1 << 6
};

/* One number in every cell. Functions know a field by its place in the spec's list. */
struct incr_grid_field {
    const char *name; /* for messages, expressions and files */
    unsigned flags;
};

/* The sides of a grid. The low one of an axis is at cell 0. */
enum {
    INCR_GRID_LOW_X = 1 << 0,
    INCR_GRID_HIGH_X = 1 << 1,
    INCR_GRID_LOW_Y = 1 << 2,
    INCR_GRID_HIGH_Y = 1 << 3,
    INCR_GRID_LOW_Z = 1 << 4, /* a 2-D grid ignores these two */
    INCR_GRID_HIGH_Z = 1 << 5,
    INCR_GRID_ALL_SIDES = (1 << 6) - 1
};

/* Zero is a default for all but `name`, `size`, `halo` and one of the stencils. Nothing here has to
 * outlive incr_grid_create(). */
struct incr_grid_spec {
    const char *name; /* of the stencil, in reports and traces */
    size_t size[3];   /* in cells, fixed edges included; size[2] is 0 for a 2-D grid */
    size_t halo;      /* how far the stencil reaches */
    bool corners;     /* has no effect: see `axes_only` */
    /* The axis wraps around. At a side that neither wraps nor is `reflecting`, the `halo` outermost
     * cells never change. */
    bool periodic[3];
    bool single_precision; /* cells are floats, not doubles */

    incr_grid_stencil *cpu; /* for a grid with one field */
    /* OpenCL C, in which `real` is the cells' type. It defines
     *
     *     __kernel void stencil(__global const real *in, __global real *out,
     *                           struct incr_grid_box box)
     *
     * with `arg` by value as a last parameter unless `arg_size` is 0. With several fields, each has
     * its `in`, and then its `out` unless it is constant. Work-item (x, y, z) updates that cell of
     * the box, and must do nothing if it lies outside. */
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
     * within the present incr_grid_step(), or within a few times the steps that were made so far.
     */
    size_t planned_steps;

    /* The list ends at the first entry without a name. If it is empty, the grid has one field,
     * "cells", with INCR_GRID_PREVIOUS. */
    struct incr_grid_field fields[INCR_GRID_MAX_FIELDS];
    /* The sides that are walls with no flux through them (Neumann): beyond one, the stencil sees
     * the grid's mirror image, so that cell -1 is cell 0, and cell -2 is cell 1. */
    unsigned reflecting;
    incr_grid_fields_stencil *cpu_fields; /* in place of `cpu` */

    /* One of these launches the stencil on a CUDA device: see incr_cuda_stream. The cells are on
     * the device. `box`, `arg` and the two lists are not, and last only for the call. */
    void (*cuda)(const void *in, void *out, const struct incr_grid_box *box, const void *arg,
                 incr_cuda_stream stream);
    void (*cuda_fields)(const void *const *in, void *const *out, const struct incr_grid_box *box,
                        const void *arg, incr_cuda_stream stream);

    /* The stencil reads only along the axes, as a 5-point or 7-point one does, so the halo's edges
     * and corners need not be exchanged. */
    bool axes_only;

    /* The ranks that hold the grid: MPI_Comm_c2f() of an intracommunicator, which is also Fortran's
     * handle. 0 is all that were started. Wherever this grid's functions speak of ranks, they mean
     * these, by their numbers there. */
    int communicator;
    /* For frames: the centre of the first cell, and a cell's sides. By default the first side is
     * 1, and the others equal it. */
    double origin[3];
    double spacing[3];
};

struct incr_grid;

/* For other languages: see incr_codelet_create_sized(). */
int incr_grid_create_sized(const struct incr_grid_spec *spec, size_t spec_bytes,
                           struct incr_grid **grid);

/* Makes a grid of zeros. Each rank holds its own tiles only: two copies of each field that changes,
 * and one of each constant field.
 * Errors: -EINVAL for a wrong `spec`, -ENODEV if a rank cannot run the stencil, -ENOMEM if its
 * memory cannot hold its tiles. */
static inline int incr_grid_create(const struct incr_grid_spec *spec, struct incr_grid **grid)
{
    return incr_grid_create_sized(spec, sizeof *spec, grid);
}

/* Waits for all of StarPU's tasks and frees the grid, before incr_grid_shutdown(). Accepts NULL. */
void incr_grid_destroy(struct incr_grid *grid);

/* ---- Cells in and out ---- */

/* Handles `count` whole layers from layer `first`, packed in `cells`. A layer is a row of a 2-D
 * grid or a plane of a 3-D one. Layers come in rising order, a few megabytes at a time. */
typedef void incr_grid_layers(void *cells, size_t first, size_t count, void *context);

/* Sets every cell of a field. Each rank calls `provide` for the layers that its tiles need, and
 * ranks that ask for the same layer must get the same cells. The field's previous time level
 * becomes equal to it, unless incr_grid_fill_previous() is called too before the next step.
 * Errors: -EINVAL for a wrong `field`, -ENOMEM. */
int incr_grid_fill_field(struct incr_grid *grid, int field, incr_grid_layers *provide,
                         void *context);

/* The same for the previous time level of a field that has INCR_GRID_PREVIOUS. */
int incr_grid_fill_previous(struct incr_grid *grid, int field, incr_grid_layers *provide,
                            void *context);

/* Passes every layer of a field to `receive` on rank 0.
 * Errors: -EINVAL for a wrong `field`, -ENOMEM, and a failed step's. */
int incr_grid_gather_field(struct incr_grid *grid, int field, incr_grid_layers *receive,
                           void *context);

/* The same for field 0. */
int incr_grid_fill(struct incr_grid *grid, incr_grid_layers *provide, void *context);
int incr_grid_gather(struct incr_grid *grid, incr_grid_layers *receive, void *context);

/* Handles one of this rank's tiles, where it lies in main memory. `box` covers its cells, the fixed
 * ones too, and nothing around them may be touched. cells[f] is NULL if field f was not asked for.
 * The pointers last only for the call, which must make no call on the grid. */
typedef void incr_grid_visitor(void *const *cells, const struct incr_grid_box *box, void *context);

/* Each rank calls `visit` for the tiles that it has now, with one field or INCR_GRID_ALL_FIELDS.
 * Under the second, `visit` may change cells. A previous time level that a step made, or that was
 * filled or loaded, stays as it is.
 * Errors: -EINVAL for a wrong `field`, -ENOMEM, and a failed step's. */
int incr_grid_read_tiles(struct incr_grid *grid, int field, incr_grid_visitor *visit,
                         void *context);
int incr_grid_write_tiles(struct incr_grid *grid, int field, incr_grid_visitor *visit,
                          void *context);

/* Gives every rank a block of a field, as doubles with x running fastest. `first` and `count` have
 * a number for each of the grid's axes, and a `count` of NULL is one cell. Tiles stay where they
 * are. Errors: -EINVAL for a wrong `field` or block, -ENOMEM, -EIO, and a failed step's. */
int incr_grid_sample(struct incr_grid *grid, int field, const size_t *first, const size_t *count,
                     double *values);

/* Adds the present cells to a time series for ParaView, at rank 0's `time`. Its `path` is a list
 * such as run.hdf.series, and step 120 goes in run.000120.hdf beside it. The list keeps the
 * earlier frames of this grid, and of the run whose save it has loaded. Each rank writes its own
 * tiles, and a failure or a kill spoils no frame.
 * Errors: -ENOSYS in a build without HDF5, -EINVAL for a wrong `path` or `time`, the file system's,
 * -ENOMEM, and a failed step's. */
int incr_grid_write_frame(struct incr_grid *grid, const char *path, double time);

/* ---- Saving and restarting ---- */

/* Writes all fields, their previous time levels, the step count, and `state_bytes` of the program's
 * own from rank 0's `state`, with a checksum. Each rank writes its own tiles to one file beside
 * `path`, which gets that name once it is whole and on the disk. A save that fails or is killed
 * leaves `path` as it was.
 * Errors: the file system's, -EINVAL if `path` is no regular file, -ENOMEM, and a failed step's. */
int incr_grid_save(struct incr_grid *grid, const char *path, const void *state, size_t state_bytes);

/* Restores what incr_grid_save() wrote, and `state` on every rank. The grid must have the same
 * size, precision and fields; ranks, tiles and devices may differ. Each rank reads its own tiles.
 * Errors: -ENOENT, without a message, if there is no such file; -EINVAL if it is damaged, or no
 * save of such a grid; -ENOMEM; the file system's. The grid and `state` are then untouched, unless
 * a read failed after the file was found sound, which counts as a failed step. */
int incr_grid_load(struct incr_grid *grid, const char *path, void *state, size_t state_bytes);

/* ---- Computing ---- */

/* Submits steps, and returns while the last of them still run.
 * Errors: -ENOMEM or StarPU's if a step cannot be submitted, and -EIO if a device refused to launch
 * one, which may show only in a later call. After a failed step the cells are lost: the functions
 * that step or read them fail too, until incr_grid_load() succeeds. */
int incr_grid_step(struct incr_grid *grid, size_t steps);

/* How many steps were submitted, including those before the save that was loaded. */
size_t incr_grid_step_count(const struct incr_grid *grid);

/* Copies the spec's `arg_size` bytes, as the argument of the steps that are submitted from now on.
 * It does not wait for the earlier ones, which keep theirs. Error: -EINVAL for NULL, or if
 * `arg_size` is 0. */
int incr_grid_set_arg(struct incr_grid *grid, const void *arg);

/* Returns when every rank has ended its steps and has its cells in main memory. The functions that
 * read a grid wait by themselves, so this is for timing. Error: a failed step's. */
int incr_grid_wait(struct incr_grid *grid);

enum incr_grid_reduction {
    INCR_GRID_SUM,
    INCR_GRID_MIN,
    INCR_GRID_MAX,
    /* The largest absolute change of a cell in the last step. It is 0 once the field is filled or
     * loaded, unless it then has a previous time level. */
    INCR_GRID_MAX_CHANGE,
    INCR_GRID_L2_NORM /* the square root of the sum of the cells' squares */
};

/* Reduces all cells of a field, each tile where it is, and gives every rank the result. A NaN gives
 * NaN, and so does an error. */
double incr_grid_reduce_field(struct incr_grid *grid, int field,
                              enum incr_grid_reduction reduction);

/* The same for field 0. */
double incr_grid_reduce(struct incr_grid *grid, enum incr_grid_reduction reduction);

/* The same for an expression's value in each cell, such as "fabs(hu / h) + sqrt(9.81 * h)", with
 * any reduction but INCR_GRID_MAX_CHANGE. It is computed in the cells' precision, and may have
 * - fields by name, in single quotes unless that is a word, and previous(FIELD);
 * - x, y and z, which count cells from 0, and numbers, all of which are real;
 * - C's + - * / < <= > >= == != && || ! ?: and brackets;
 * - fabs, sqrt, exp, log, sin, cos, hypot, pow, and fmin and fmax, which keep a NaN. */
double incr_grid_reduce_expression(struct incr_grid *grid, enum incr_grid_reduction reduction,
                                   const char *expression);

/* ---- Ranks ---- */

/* Moves tiles now, so that each rank has its share of them. Errors: -EINVAL, and -ENOMEM if a
 * rank's memory cannot hold them, after which the tiles are where they were. */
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
