/* Runs halo grids of awkward shapes, on however many ranks it is started with, and compares them
 * with serial code. Exits 1 on any difference.
 *
 * Usage: grid-cases [SHAPE...]          those shapes or all, with tiles forced to move
 *        grid-cases save|load FILE      the two halves of a run
 *        grid-cases frame FILE          a frame of a solid grid with awkward names
 *        grid-cases large FILE          saves and loads tiles of several megabytes
 *        grid-cases fail|refuse FILE    a step that cannot be submitted, or launched by OpenCL
 *        grid-cases balance|crowded|leapfrog|extremes|mistakes */
#include "apps/common/error.h"
#include "tests/programs/grid/twin.h"

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_RANKS = 8,
    WALLS = INCR_GRID_ALL_SIDES
};

static const struct incr_grid_spec shapes[] = {
    {"corners", {11, 7}, 2, .periodic = {true, false}, .tile = {4, 3}},
    {"solid", {5, 7, 6}, 1, .periodic = {true, false, true}, .tile = {3, 0, 2}},
    {"one-tile", {3, 2}, 2, .axes_only = true, .periodic = {true, true}, .tile = {9, 9}},
    {"padded", {301, 9}, 1, .axes_only = true, .tile = {160, 4}, .reflecting = INCR_GRID_HIGH_X},
    {"solid-star", {9, 8, 7}, 2, .axes_only = true, .tile = {5, 3, 4}},
    {"thin-tiles", {10, 11}, 3, .axes_only = true, .periodic = {false, true}, .tile = {1, 1}},
    {"all-fixed", {2, 5}, 1, .tile = {1, 2}},
    {"chosen-tiles", {13, 17}, 1, .periodic = {true, true}},
    {"walls", {9, 7}, 2, .tile = {5, 3}, .reflecting = WALLS},
    {"solid-walls", {4, 5, 6}, 2, .tile = {0, 3, 3}, .reflecting = WALLS},
    {"mixed-sides",
     {7, 6, 5},
     2,
     .periodic = {false, true},
     .tile = {4, 0, 3},
     .reflecting = INCR_GRID_LOW_X | INCR_GRID_HIGH_Z},
    {"floats", {290, 8}, 2, .single_precision = true, .tile = {0, 3}, .reflecting = WALLS},
};

static const struct incr_grid_spec saved_shape = {
    "saved", {9, 12}, 2, .periodic = {true}, .reflecting = INCR_GRID_LOW_Y};

static struct {
    int cases;
    double migrations, device_moves, halo_bytes;
} totals;

static void begin(struct twin *twin, struct incr_grid_spec shape)
{
    twin_create(twin, shape);
    for (int field = 0; field < FIELDS; field++)
        twin_fill(twin, field, (unsigned)field);
}

static void end(struct twin *twin)
{
    twin_compare(twin);
    totals.cases++;
    totals.migrations += incr_grid_measure(twin->grid, INCR_GRID_MIGRATIONS);
    totals.device_moves += incr_grid_measure(twin->grid, INCR_GRID_DEVICE_MOVES);
    totals.halo_bytes += incr_grid_measure(twin->grid, INCR_GRID_HALO_BYTES);
    twin_destroy(twin);
}

/* Tiles move after an odd step and after an even one: first all to the last rank, then back. */
static void run_shape(const struct incr_grid_spec *shape)
{
    static const double uneven[MAX_RANKS] = {3, 1, 2, 1, 1, 1, 1, 1};
    double last_only[MAX_RANKS] = {0};
    last_only[incr_grid_rank_count() - 1] = 1;
    struct twin twin;
    begin(&twin, *shape);
    twin_step(&twin, 1);
    twin_expect(&twin, "moving's status", incr_grid_move(twin.grid, last_only), 0);
    if (incr_grid_rank_count() > 1)
        twin_expect(&twin, "rank 0's share", (double)incr_grid_tiles_on(twin.grid, 0), 0);
    twin_step(&twin, 1);
    twin_fill(&twin, SLOPE, 7);
    twin_fill(&twin, FLOW, 8);
    twin_fill_previous(&twin, WAVE, 9);
    twin_expect(&twin, "moving's status", incr_grid_move(twin.grid, uneven), 0);
    twin_step(&twin, 2);
    twin_write(&twin, WAVE, 10);
    twin_write(&twin, SLOPE, 11);
    twin_step(&twin, 1);
    end(&twin);
}

/* The first half ends on an odd step, and the second has other tiles. */
static void run_half(bool is_first, const char *path)
{
    struct incr_grid_spec shape = saved_shape;
    shape.tile[0] = is_first ? 5 : 0;
    shape.tile[1] = is_first ? 3 : 2;
    struct twin twin;
    double time = is_first ? 0.75 : 0;
    if (is_first) {
        begin(&twin, shape);
        twin_step(&twin, 3);
    } else {
        twin_create(&twin, shape);
        twin_step_arrays(&twin, 3);
    }
    const double *state = incr_grid_rank() == 0 ? &time : NULL; /* only rank 0's is saved */
    const int status = is_first ? incr_grid_save(twin.grid, path, state, sizeof time)
                                : incr_grid_load(twin.grid, path, &time, sizeof time);
    if (status != 0) {
        printf("error: %s\n", strerror(-status));
        twin_expect(&twin, "the steps", (double)incr_grid_step_count(twin.grid), is_first ? 3 : 0);
        twin_expect(&twin, "the state", time, is_first ? 0.75 : 0);
        if (!is_first)
            twin_expect(&twin, "the norm", incr_grid_reduce(twin.grid, INCR_GRID_L2_NORM), 0);
        twin_destroy(&twin);
        return;
    }
    twin_expect(&twin, "the state", time, 0.75);
    twin_step(&twin, 2);
    end(&twin);
}

/* A frame of the cells as they start, which are their own index plus the field's number. */
static void number_cells(void *const *cells, const struct incr_grid_box *box, void *context)
{
    const size_t *size = context;
    for (int64_t i = 0; i < box->count[0] * box->count[1] * box->count[2]; i++) {
        const int64_t x = i % box->count[0], y = i / box->count[0] % box->count[1];
        const int64_t z = i / box->count[0] / box->count[1];
        for (int field = 0; field < 3; field++)
            ((float *)cells[field])[box->start + x + y * box->stride[1] + z * box->stride[2]] =
                (float)(field + box->first[0] + x +
                        size[0] * (box->first[1] + y + size[1] * (box->first[2] + z)));
    }
}

static void write_frame(const char *path)
{
    struct incr_grid_spec spec = {"frame",
                                  {7, strstr(path, "flat") ? 1 : 5, 6},
                                  1,
                                  .single_precision = true,
                                  .tile = {4, 3, 2},
                                  .fields = {{"a/b <\"c\"> & h\u00f6he: 1%", 0},
                                             {"hidden", INCR_GRID_NO_OUTPUT},
                                             {".", INCR_GRID_CONSTANT}},
                                  .origin = {1, 2, 3},
                                  .spacing = {0.5, 0, 4}};
    struct incr_grid_spec with_stencil = {0};
    add_stencil(&with_stencil, &(struct rule){0});
    spec.cpu_fields = with_stencil.cpu_fields; /* it never runs */
    struct incr_grid *grid = NULL;
    if (incr_grid_create(&spec, &grid) != 0 ||
        incr_grid_write_tiles(grid, INCR_GRID_ALL_FIELDS, number_cells, spec.size) != 0)
        incr_fail("cannot make a grid for a frame");
    totals.cases += incr_grid_write_frame(grid, path, 0.25) == 0;
    incr_grid_destroy(grid);
}

/* Tiles of several megabytes pass in parts: of rows in the first shape, and of planes in the
 * second. The cells are numbered as an expression can say. */
static void run_large(const char *path)
{
    struct incr_grid_spec with_stencil = {0};
    add_stencil(&with_stencil, &(struct rule){0});
    struct incr_grid_spec spec = {
        "large",
        {1100, 1000, 2},
        1,
        .single_precision = true,
        .cpu_fields = with_stencil.cpu_fields,
        .tile = {1100},
        .fields = {{"a", 0}, {"b", INCR_GRID_CONSTANT}, {"c", INCR_GRID_CONSTANT}}};
    for (int shape = 0; shape < 2; shape++, totals.cases++) {
        struct incr_grid *saved = NULL, *loaded = NULL;
        struct incr_grid_spec other = spec;
        other.tile[0] = shape ? 0 : 400;
        other.tile[1] = 700;
        char error[100];
        snprintf(error, sizeof error, "fabs(c - 2 - x - %zu * (y + %zu * z))", spec.size[0],
                 spec.size[1]);
        if (incr_grid_create(&spec, &saved) || incr_grid_create(&other, &loaded) ||
            incr_grid_write_tiles(saved, INCR_GRID_ALL_FIELDS, number_cells, spec.size) ||
            incr_grid_save(saved, path, NULL, 0) || incr_grid_load(loaded, path, NULL, 0) ||
            incr_grid_reduce_expression(loaded, INCR_GRID_MAX, error) != 0)
            incr_fail("a large grid did not come back from its save");
        incr_grid_destroy(saved);
        incr_grid_destroy(loaded);
        memcpy(spec.size, (size_t[]){201, 100, 110}, sizeof spec.size);
        spec.tile[0] = 101;
    }
}

/* Stands before StarPU's own. It refuses one task, when this has counted down to it. */
static int tasks_until_refusal;

#undef starpu_task_submit
__attribute__((visibility("default"))) int starpu_task_submit(struct starpu_task *task)
{
    if (task->cl && tasks_until_refusal > 0 && --tasks_until_refusal == 0)
        return -ENODEV;
    return ((__typeof__(starpu_task_submit) *)dlsym(RTLD_NEXT, "starpu_task_submit"))(task);
}

static atomic_bool refuses_launch;

#ifdef STARPU_USE_OPENCL
/* Likewise, for the first thing that a launch does. */
__attribute__((visibility("default"))) cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index,
                                                             size_t arg_size, const void *arg_value)
{
    __typeof__(clSetKernelArg) *own = dlsym(RTLD_NEXT, "clSetKernelArg");
    return atomic_exchange(&refuses_launch, false) ? CL_OUT_OF_RESOURCES
                                                   : own(kernel, arg_index, arg_size, arg_value);
}
#endif

static void run_failure(const char *path, bool is_at_launch)
{
    struct incr_grid_spec shape = saved_shape;
    shape.tile[1] = 3;
    struct twin twin;
    begin(&twin, shape);
    twin_step(&twin, 1);
    twin_expect(&twin, "saving's status", incr_grid_save(twin.grid, path, NULL, 0), 0);
    const bool is_last = incr_grid_rank() == incr_grid_rank_count() - 1;
    const int error = is_at_launch ? -EIO : -ENODEV;
    tasks_until_refusal = is_last && !is_at_launch;
    refuses_launch = is_last && is_at_launch;
    twin_expect(&twin, "a refused sum's being NaN", isnan(incr_grid_reduce(twin.grid, 0)) != 0, 1);
    tasks_until_refusal = is_last && !is_at_launch ? 8 : 0;
    refuses_launch = is_last && is_at_launch;
    twin_expect(&twin, "a refused step", incr_grid_step(twin.grid, SIZE_MAX / 4), error);
    twin_expect(&twin, "a step after it", incr_grid_step(twin.grid, 1), error);
    twin_expect(&twin, "a lost sum's being NaN", isnan(incr_grid_reduce(twin.grid, 0)) != 0, 1);
    twin_expect(&twin, "waiting for it", incr_grid_wait(twin.grid), error);
    twin_expect(&twin, "saving it", incr_grid_save(twin.grid, path, NULL, 0), error);
    twin_expect(&twin, "loading's status", incr_grid_load(twin.grid, path, NULL, 0), 0);
    twin_step(&twin, 2);
    end(&twin);
}

/* With so many steps ahead, any move or probe pays, whatever this machine's speeds are. */
static void run_balance(void)
{
    struct twin twin;
    begin(&twin, (struct incr_grid_spec){"balance",
                                         {8, 48},
                                         1,
                                         .tile = {0, 3},
                                         .reflecting = WALLS,
                                         .shares = (double[MAX_RANKS]){1},
                                         .planned_steps = SIZE_MAX / 4});
    twin_step(&twin, 30);
    end(&twin);
}

/* ---- A grid that declares no fields ---- */

static const char leapfrog_source[] =
    "__kernel void stencil(__global const real *in, __global real *out, struct incr_grid_box b) {\n"
    "    const long x = get_global_id(0), y = get_global_id(1), i = b.start + x + y * "
    "b.stride[1];\n"
    "    if (x < b.count[0] && y < b.count[1]) out[i] += in[i - b.stride[1]];\n"
    "}\n";

static void leapfrog(const void *in, void *out, const struct incr_grid_box *box, const void *arg)
{
    (void)arg;
    for (int64_t y = 0; y < box->count[1]; y++)
        for (int64_t x = 0, i = box->start + y * box->stride[1]; x < box->count[0]; x++, i++)
            ((double *)out)[i] += ((const double *)in)[i - box->stride[1]];
}

enum {
    PLAIN_SIDE = 16
};

static void provide_doubles(void *cells, size_t first, size_t count, void *value)
{
    (void)first;
    for (size_t i = 0; i < count * PLAIN_SIDE; i++)
        ((double *)cells)[i] = *(const double *)value;
}

static struct incr_grid *plain_grid(double value)
{
    const struct incr_grid_spec spec = {"leapfrog",
                                        {PLAIN_SIDE, PLAIN_SIDE},
                                        1,
                                        .periodic = {true, true},
                                        .cpu = leapfrog,
                                        .source = leapfrog_source,
                                        .tile = {0, 4},
                                        .planned_steps = SIZE_MAX / 4};
    struct incr_grid *grid = NULL;
    if (incr_grid_create(&spec, &grid) != 0 || incr_grid_fill(grid, provide_doubles, &value) != 0)
        incr_fail("cannot make a plain grid");
    return grid;
}

/* Each cell runs through Fibonacci's numbers, if `out` follows its tile. */
static void run_leapfrog(void)
{
    struct incr_grid *grid = plain_grid(1);
    if (incr_grid_step(grid, 28) != 0 || incr_grid_reduce(grid, INCR_GRID_MIN) != 832040 ||
        incr_grid_reduce(grid, INCR_GRID_MAX) != 832040)
        incr_fail("`out` did not hold the previous level");
    totals.cases++;
    totals.device_moves += incr_grid_measure(grid, INCR_GRID_DEVICE_MOVES);
    incr_grid_destroy(grid);
}

/* A step doubles each cell, and leaves the tiles on the devices. */
static void run_extremes(void)
{
    static const double values[] = {1e200, 1e-200, 0, INFINITY, NAN};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++, totals.cases++) {
        struct incr_grid *grid = plain_grid(values[i]);
        incr_grid_step(grid, 1);
        const double norm = incr_grid_reduce(grid, INCR_GRID_L2_NORM);
        const double least = incr_grid_reduce(grid, INCR_GRID_MIN);
        const double wanted = 2 * PLAIN_SIDE * values[i];
        if (isnan(wanted) ? !isnan(norm) || !isnan(least)
                          : norm != wanted && !(fabs(norm / wanted - 1) < 1e-13))
            incr_fail("the norm of %g is %g, and the least is %g", values[i], norm, least);
        incr_grid_destroy(grid);
    }
}

/* Rank 0 is far quicker, and has room for only 3 of the tiles if STARPU_LIMIT_CPU_MEM is 1. */
static void nap(const void *in, void *out, const struct incr_grid_box *box, const void *arg)
{
    leapfrog(in, out, box, arg);
    usleep(incr_grid_rank() == 0 ? 0 : 20000);
}

static void run_crowded(void)
{
    const struct incr_grid_spec spec = {
        "crowded", {128, 8 * 128}, 1, .cpu = nap, .tile = {0, 128}, .planned_steps = SIZE_MAX / 4};
    struct incr_grid *grid = NULL;
    if (incr_grid_create(&spec, &grid) != 0)
        incr_fail("cannot make a crowded grid");
    /* It starts full. After a stall it may rightly give tiles away. */
    for (int step = 0; step < 14; step++)
        if (incr_grid_step(grid, 1) != 0 || incr_grid_tiles_on(grid, 0) > 3 ||
            (step == 0 && incr_grid_tiles_on(grid, 0) < 3))
            incr_fail("rank 0 has %zu tiles", incr_grid_tiles_on(grid, 0));
    incr_grid_destroy(grid);
    struct incr_grid_spec huge = {"huge", {1 << 20, 1 << 20}, 1, .cpu = leapfrog};
    if (incr_grid_create(&huge, &grid) != -ENOMEM)
        incr_fail("a grid of 16 TiB was not refused");
    totals.cases++;
}

static void make_mistakes(void)
{
    const struct incr_grid_spec mistakes[] = {
        {"no-halo", {4, 4}, 0, .cpu = leapfrog},
        {"no-stencil", {4, 4}, .halo = 1},
        {"short-period", {4, 1}, 2, .periodic = {true, true}, .cpu = leapfrog},
        {"no-shares", {4, 4}, 1, .cpu = leapfrog, .shares = (double[MAX_RANKS]){0}},
        {"dust", {9999, 9999}, 1, .cpu = leapfrog, .tile = {1, 1}},
        {"walled-ring", {4, 4}, 1, .periodic = {true}, .cpu = leapfrog, .reflecting = WALLS},
        {"thin-tank", {4, 1}, 2, .cpu = leapfrog, .reflecting = WALLS},
        {"two-for-one", {4, 4}, 1, .cpu = leapfrog, .fields = {{"a", 0}, {"b", 0}}},
        {"twins", {4, 4}, 1, .source = "", .fields = {{"a", 0}, {"a", 0}}},
        {"gap", {4, 4}, 1, .source = "", .fields = {{"a", 0}, {NULL, 0}, {"c", 0}}},
        {"backwards", {4, 4}, 1, .cpu = leapfrog, .spacing = {-1}},
        {"stranger", {4, 4}, 1, .cpu = leapfrog, .communicator = 77},
        {"frozen", {4, 4}, 1, .cpu = leapfrog, .fields = {{"a", INCR_GRID_CONSTANT}}},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        struct incr_grid *grid = NULL;
        if (incr_grid_create(&mistakes[i], &grid) != -EINVAL || grid)
            incr_fail("%s was accepted", mistakes[i].name);
    }
    struct twin twin;
    twin_create(&twin, saved_shape);
    if (incr_grid_fill_field(twin.grid, FIELDS, NULL, NULL) != -EINVAL ||
        incr_grid_gather_field(twin.grid, -1, NULL, NULL) != -EINVAL ||
        incr_grid_fill_previous(twin.grid, HEAT, NULL, NULL) != -EINVAL ||
        incr_grid_read_tiles(twin.grid, -2, NULL, NULL) != -EINVAL ||
        incr_grid_sample(twin.grid, 0, (size_t[]){8, 0}, (size_t[]){2, 1}, (double[2]){0}) !=
            -EINVAL ||
        !isnan(incr_grid_reduce_expression(twin.grid, INCR_GRID_MAX, "wave ^ 2")) ||
        incr_grid_set_arg(twin.grid, NULL) != -EINVAL ||
        incr_grid_save(twin.grid, NULL, NULL, 0) != -EINVAL ||
        !isnan(incr_grid_reduce_field(twin.grid, FIELDS, INCR_GRID_SUM)))
        incr_fail("a wrong call was accepted");
    twin_destroy(&twin);
}

static void run_word(const char *word)
{
    static const struct {
        const char *word;
        void (*run)(void);
    } others[] = {{"balance", run_balance},
                  {"crowded", run_crowded},
                  {"leapfrog", run_leapfrog},
                  {"extremes", run_extremes},
                  {"mistakes", make_mistakes}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (!word || strcmp(word, shapes[i].name) == 0)
            run_shape(&shapes[i]);
    for (size_t i = 0; word && i < sizeof others / sizeof *others; i++)
        if (strcmp(word, others[i].word) == 0)
            others[i].run();
}

int main(int argc, char **argv)
{
    if (incr_grid_init(NULL) != 0 || incr_grid_rank_count() > MAX_RANKS)
        incr_fail("cannot start");
    if (argc == 1)
        run_word(NULL);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "save") == 0 || strcmp(argv[i], "load") == 0)
            run_half(argv[i][0] == 's', argv[i + 1]), i++;
        else if (strcmp(argv[i], "fail") == 0 || strcmp(argv[i], "refuse") == 0)
            run_failure(argv[i + 1], argv[i][0] == 'r'), i++;
        else if (strcmp(argv[i], "frame") == 0)
            write_frame(argv[++i]);
        else if (strcmp(argv[i], "large") == 0)
            run_large(argv[++i]);
        else
            run_word(argv[i]);
    }
    if (incr_grid_rank() == 0)
        printf("{\"ranks\": %d, \"cases\": %d, \"migrations\": %.0f, \"device_moves\": %.0f, "
               "\"halo_bytes\": %.0f}\n",
               incr_grid_rank_count(), totals.cases, totals.migrations, totals.device_moves,
               totals.halo_bytes);
    incr_grid_shutdown();
    return 0;
}
