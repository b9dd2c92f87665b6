/* Runs halo grids of awkward shapes, on however many ranks it is started with, and compares them
 * with a serial reference. Between steps it forces tiles to move. Exits 1 on any difference. */
#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/random.h"

#include <errno.h>
#include <math.h>
#include <starpu_incremental_grid.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_RANKS = 8
};

/* The stencil weighs each neighbour differently, and adds a term in the cell's place and the step,
 * so that no mix-up cancels out. */
struct reach {
    int32_t halo, halo_z, corners;
};

static const char source[] =
    "struct reach { int halo, halo_z, corners; };\n"
    "__kernel void stencil(__global const real *in, __global real *out,\n"
    "                      struct incr_grid_box box, struct reach reach) {\n"
    "    const long x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "    if (x >= box.count[0] || y >= box.count[1] || z >= box.count[2]) return;\n"
    "    const long i = box.start + x + y * box.stride[1] + z * box.stride[2];\n"
    "    real sum = box.first[0] + x + 3 * (box.first[1] + y) + 7 * (box.first[2] + z) + "
    "box.step;\n"
    "    real weight = 0, total = 0;\n"
    "    for (int c = -reach.halo_z; c <= reach.halo_z; c++)\n"
    "        for (int b = -reach.halo; b <= reach.halo; b++)\n"
    "            for (int a = -reach.halo; a <= reach.halo; a++)\n"
    "                if (reach.corners || !a + !b + !c >= 2) {\n"
    "                    total += ++weight;\n"
    "                    sum += weight * in[i + a + b * box.stride[1] + c * box.stride[2]];\n"
    "                }\n"
    "    out[i] = sum / total;\n"
    "}\n";

typedef double neighbour_reader(const void *cells, const int64_t *place, const int *offset);

static double update(const struct reach *reach, const int64_t *place, int64_t step,
                     neighbour_reader *read, const void *cells)
{
    double sum = (double)(place[0] + 3 * place[1] + 7 * place[2] + step), weight = 0, total = 0;
    for (int c = -reach->halo_z; c <= reach->halo_z; c++)
        for (int b = -reach->halo; b <= reach->halo; b++)
            for (int a = -reach->halo; a <= reach->halo; a++)
                if (reach->corners || !a + !b + !c >= 2) {
                    total += ++weight;
                    sum += weight * read(cells, place, (int[]){a, b, c});
                }
    return sum / total;
}

struct tile_view {
    const double *cells;
    const struct incr_grid_box *box;
};

static int64_t index_in(const struct incr_grid_box *box, const int64_t *place, const int *offset)
{
    int64_t index = box->start;
    for (int axis = 0; axis < 3; axis++)
        index += (place[axis] - box->first[axis] + offset[axis]) * box->stride[axis];
    return index;
}

static double read_tile(const void *cells, const int64_t *place, const int *offset)
{
    const struct tile_view *view = cells;
    return view->cells[index_in(view->box, place, offset)];
}

static void stencil(const void *in, void *out, const struct incr_grid_box *box, const void *arg)
{
    for (int64_t i = 0; i < box->count[0] * box->count[1] * box->count[2]; i++) {
        const int64_t place[] = {box->first[0] + i % box->count[0],
                                 box->first[1] + i / box->count[0] % box->count[1],
                                 box->first[2] + i / box->count[0] / box->count[1]};
        ((double *)out)[index_in(box, place, (int[3]){0})] =
            update(arg, place, box->step, read_tile, &(struct tile_view){in, box});
    }
}

/* The whole grid in one array, with no halo. */
struct reference {
    const struct incr_grid_spec *spec;
    int64_t size[3], count, steps;
    size_t layer_cells, compared_cells;
    double *cells, *previous;
};

static double read_reference(const void *cells, const int64_t *place, const int *offset)
{
    const struct reference *reference = cells;
    int64_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t size = reference->size[axis];
        index = index * size + (place[axis] + offset[axis] + size) % size;
    }
    return reference->previous[index];
}

static void step_reference(struct reference *reference)
{
    const struct incr_grid_spec *spec = reference->spec;
    const int64_t *size = reference->size, halo = (int64_t)spec->halo;
    memcpy(reference->previous, reference->cells, (size_t)reference->count * sizeof(double));
    for (int64_t i = 0; i < reference->count; i++) {
        const int64_t place[] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
        bool is_fixed = false;
        for (int axis = 0; axis < (spec->size[2] ? 3 : 2); axis++)
            is_fixed |=
                !spec->periodic[axis] && (place[axis] < halo || place[axis] >= size[axis] - halo);
        if (!is_fixed)
            reference->cells[i] =
                update(spec->arg, place, reference->steps, read_reference, reference);
    }
    reference->steps++;
}

static void expect(const struct reference *reference, const char *what, double got, double wanted)
{
    if (!(fabs(got - wanted) <= 1e-12 * fmax(1, fabs(wanted))))
        incr_fail("%s: %s is %.17g, not %.17g", reference->spec->name, what, got, wanted);
}

static void provide(void *cells, size_t first, size_t count, void *context)
{
    const struct reference *reference = context;
    memcpy(cells, reference->cells + first * reference->layer_cells,
           count * reference->layer_cells * sizeof(double));
}

static void compare_layers(void *cells, size_t first, size_t count, void *context)
{
    struct reference *reference = context;
    for (size_t i = 0; i < count * reference->layer_cells; i++, reference->compared_cells++)
        expect(reference, "a cell", ((const double *)cells)[i],
               reference->cells[first * reference->layer_cells + i]);
}

static void compare(struct incr_grid *grid, struct reference *reference)
{
    double sum = 0, lowest = INFINITY, highest = -INFINITY, change = 0;
    for (int64_t i = 0; i < reference->count; i++) {
        sum += reference->cells[i];
        lowest = fmin(lowest, reference->cells[i]);
        highest = fmax(highest, reference->cells[i]);
        change = fmax(change, fabs(reference->cells[i] - reference->previous[i]));
    }
    expect(reference, "the change", incr_grid_reduce(grid, INCR_GRID_MAX_CHANGE), change);
    expect(reference, "the sum", incr_grid_reduce(grid, INCR_GRID_SUM), sum);
    expect(reference, "the least", incr_grid_reduce(grid, INCR_GRID_MIN), lowest);
    expect(reference, "the greatest", incr_grid_reduce(grid, INCR_GRID_MAX), highest);
    expect(reference, "gathering's status", incr_grid_gather(grid, compare_layers, reference), 0);
    expect(reference, "the count gathered", (double)reference->compared_cells,
           incr_grid_rank() == 0 ? (double)reference->count : 0);
}

static void step_both(struct incr_grid *grid, struct reference *reference, size_t steps)
{
    incr_grid_step(grid, steps);
    for (size_t step = 0; step < steps; step++)
        step_reference(reference);
}

static struct reference make_reference(const struct incr_grid_spec *spec)
{
    const size_t *size = spec->size, planes = size[2] ? size[2] : 1;
    const size_t count = size[0] * size[1] * planes;
    const struct reference reference = {
        .spec = spec,
        .size = {(int64_t)size[0], (int64_t)size[1], (int64_t)planes},
        .count = (int64_t)count,
        .layer_cells = size[2] ? size[0] * size[1] : size[0],
        .cells = incr_allocate(count, sizeof(double)),
        .previous = incr_allocate(count, sizeof(double)),
    };
    for (size_t i = 0; i < count; i++)
        reference.cells[i] = 10 * incr_random_unit(1, i) - 3;
    return reference;
}

/* Tiles move after an odd step and after an even one: first all to the last rank, then back. */
static double run_case(struct incr_grid_spec spec)
{
    static const double uneven[MAX_RANKS] = {3, 1, 2, 1, 1, 1, 1, 1};
    double last_only[MAX_RANKS] = {0};
    last_only[incr_grid_rank_count() - 1] = 1;
    const struct reach reach = {(int32_t)spec.halo, spec.size[2] ? (int32_t)spec.halo : 0,
                                spec.corners};
    spec.cpu = stencil;
    spec.source = source;
    spec.arg = &reach;
    spec.arg_size = sizeof reach;
    struct reference reference = make_reference(&spec);

    struct incr_grid *grid = NULL;
    expect(&reference, "making's status", incr_grid_create(&spec, &grid), 0);
    expect(&reference, "filling's status", incr_grid_fill(grid, provide, &reference), 0);
    step_both(grid, &reference, 1);
    expect(&reference, "moving's status", incr_grid_move(grid, last_only), 0);
    if (incr_grid_rank_count() > 1)
        expect(&reference, "rank 0's share", (double)incr_grid_tiles_on(grid, 0), 0);
    step_both(grid, &reference, 1);
    expect(&reference, "moving's status", incr_grid_move(grid, uneven), 0);
    step_both(grid, &reference, 3);
    compare(grid, &reference);
    const double migrations = incr_grid_measure(grid, INCR_GRID_MIGRATIONS);
    incr_grid_destroy(grid);
    free(reference.cells);
    free(reference.previous);
    return migrations;
}

static const struct incr_grid_spec cases[] = {
    {"corners", {11, 7}, 2, .corners = true, .periodic = {true, false}, .tile = {4, 3}},
    {"solid", {5, 7, 6}, 1, .corners = true, .periodic = {true, false, true}, .tile = {3, 0, 2}},
    {"one-tile", {3, 2}, 2, .periodic = {true, true}, .tile = {9, 9}},
    {"padded", {301, 9}, 1, .tile = {160, 4}},
    {"solid-star", {9, 8, 7}, 2, .tile = {5, 3, 4}},
    {"thin-tiles", {10, 11}, 3, .periodic = {false, true}, .tile = {1, 1}},
    {"all-fixed", {2, 5}, 1, .tile = {1, 2}},
    {"chosen-tiles", {13, 17}, 1, .periodic = {true, true}},
};

static void make_mistakes(void)
{
    const struct incr_grid_spec mistakes[] = {
        {"no-halo", {4, 4}, 0, .cpu = stencil},
        {"no-stencil", {4, 4}, .halo = 1},
        {"short-period", {4, 1}, 2, .periodic = {true, true}, .cpu = stencil},
        {"no-shares", {4, 4}, 1, .cpu = stencil, .shares = (double[MAX_RANKS]){0}},
        {"dust", {9999, 9999}, 1, .cpu = stencil, .tile = {1, 1}},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        struct incr_grid *grid = NULL;
        if (incr_grid_create(&mistakes[i], &grid) != -EINVAL || grid)
            incr_fail("%s was accepted", mistakes[i].name);
    }
}

/* The arguments name the cases to run, or are "mistakes". Without any, all cases run. */
int main(int argc, char **argv)
{
    if (incr_grid_init(NULL) != 0 || incr_grid_rank_count() > MAX_RANKS)
        incr_fail("cannot start");
    int case_count = 0;
    double migrations = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bool is_asked = argc == 1;
        for (int word = 1; word < argc; word++)
            is_asked |= strcmp(argv[word], cases[i].name) == 0;
        case_count += is_asked;
        migrations += is_asked ? run_case(cases[i]) : 0;
    }
    if (argc == 2 && strcmp(argv[1], "mistakes") == 0)
        make_mistakes();
    if (incr_grid_rank() == 0)
        printf("{\"ranks\": %d, \"cases\": %d, \"migrations\": %.0f}\n", incr_grid_rank_count(),
               case_count, migrations);
    incr_grid_shutdown();
    return 0;
}
