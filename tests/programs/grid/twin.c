#include "tests/programs/grid/twin.h"

#include "apps/common/error.h"
#include "apps/common/memory.h"
#include "apps/common/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void expect_within(const struct twin *twin, const char *what, double got, double wanted,
                          double scale)
{
    const double tolerance = twin->spec.single_precision ? 2e-5 : 1e-12;
    if (!(fabs(got - wanted) <= tolerance * fmax(scale, fabs(wanted))))
        incr_fail("%s: %s is %.17g, not %.17g", twin->spec.name, what, got, wanted);
}

void twin_expect(const struct twin *twin, const char *what, double got, double wanted)
{
    expect_within(twin, what, got, wanted, 10);
}

static void randomise(const struct twin *twin, double *cells, unsigned seed)
{
    for (int64_t i = 0; i < twin->count; i++)
        cells[i] = (float)(10 * incr_random_unit(seed, (size_t)i) - 3);
}

static void copy_array(const struct twin *twin, double *to, const double *from)
{
    memcpy(to, from, (size_t)twin->count * sizeof *to);
}

void twin_create(struct twin *twin, struct incr_grid_spec shape)
{
    *twin = (struct twin){.spec = shape, .count = 1};
    add_stencil(&twin->spec, &twin->rule);
    for (int axis = 0; axis < 3; axis++) {
        twin->size[axis] = shape.size[axis] ? (int64_t)shape.size[axis] : 1;
        twin->count *= twin->size[axis];
    }
    for (int field = 0; field < FIELDS; field++) {
        twin->cells[field] = incr_allocate((size_t)twin->count, sizeof(double));
        twin->previous[field] = incr_allocate((size_t)twin->count, sizeof(double));
        randomise(twin, twin->cells[field], (unsigned)field);
        copy_array(twin, twin->previous[field], twin->cells[field]);
    }
    twin_expect(twin, "making's status", incr_grid_create(&twin->spec, &twin->grid), 0);
}

void twin_destroy(struct twin *twin)
{
    incr_grid_destroy(twin->grid);
    for (int field = 0; field < FIELDS; field++) {
        free(twin->cells[field]);
        free(twin->previous[field]);
    }
}

/* One array on its way into the grid, or being compared with it. */
struct passage {
    const struct twin *twin;
    const char *name;
    const double *cells;
    size_t compared_cells;
};

static size_t layer_cells(const struct twin *twin)
{
    return (size_t)(twin->spec.size[2] ? twin->size[0] * twin->size[1] : twin->size[0]);
}

static void provide(void *cells, size_t first, size_t count, void *context)
{
    const struct passage *passage = context;
    const double *own = passage->cells + first * layer_cells(passage->twin);
    for (size_t i = 0; i < count * layer_cells(passage->twin); i++)
        if (passage->twin->spec.single_precision)
            ((float *)cells)[i] = (float)own[i];
        else
            ((double *)cells)[i] = own[i];
}

void twin_fill(struct twin *twin, int field, unsigned seed)
{
    randomise(twin, twin->cells[field], seed);
    copy_array(twin, twin->previous[field], twin->cells[field]);
    struct passage passage = {twin, .cells = twin->cells[field]};
    twin_expect(twin, "filling's status",
                incr_grid_fill_field(twin->grid, field, provide, &passage), 0);
}

void twin_fill_previous(struct twin *twin, int field, unsigned seed)
{
    randomise(twin, twin->previous[field], seed);
    struct passage passage = {twin, .cells = twin->previous[field]};
    twin_expect(twin, "filling's status",
                incr_grid_fill_previous(twin->grid, field, provide, &passage), 0);
}

static bool is_wall(const struct twin *twin, int axis, bool is_high)
{
    return twin->spec.reflecting & (is_high ? INCR_GRID_HIGH_X : INCR_GRID_LOW_X) << 2 * axis;
}

/* The field at any place, inside the grid or not. */
static double cell_at(const struct twin *twin, int field, const int64_t *place)
{
    int64_t index = 0;
    double sign = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t size = twin->size[axis];
        int64_t inside = (place[axis] + size) % size;
        if (inside != place[axis] && !twin->spec.periodic[axis]) {
            inside = size - 1 - inside;
            sign *= twin->spec.fields[field].flags & INCR_GRID_ALONG_X << axis ? -1 : 1;
        }
        index = index * size + inside;
    }
    return sign * twin->cells[field][index];
}

static bool is_fixed(const struct twin *twin, const int64_t *place)
{
    const int64_t halo = (int64_t)twin->spec.halo;
    for (int axis = 0; axis < (twin->spec.size[2] ? 3 : 2); axis++)
        if (!twin->spec.periodic[axis] &&
            ((place[axis] < halo && !is_wall(twin, axis, false)) ||
             (place[axis] >= twin->size[axis] - halo && !is_wall(twin, axis, true))))
            return true;
    return false;
}

/* Runs the stencil, in double precision, on a block with just one cell and its surroundings. */
static void update_cell(struct twin *twin, incr_grid_fields_stencil *stencil, int64_t index)
{
    enum {
        SIDE = 7, /* for a halo of up to 3 */
        MIDDLE = SIDE * SIDE * SIDE / 2
    };
    const int64_t *size = twin->size;
    const struct incr_grid_box box = {
        {index % size[0], index / size[0] % size[1], index / size[0] / size[1]},
        {1, 1, 1},
        {1, SIDE, SIDE * SIDE},
        MIDDLE,
        twin->steps};
    static double blocks[FIELDS][2][SIDE * SIDE * SIDE];
    const void *in[FIELDS];
    void *out[FIELDS];
    const bool moves = !is_fixed(twin, box.first);
    const int halo = twin->rule.halo, halo_z = twin->rule.halo_z;
    for (int field = 0; field < FIELDS; field++) {
        for (int c = -halo_z; moves && c <= halo_z; c++)
            for (int b = -halo; b <= halo; b++)
                for (int a = -halo; a <= halo; a++)
                    blocks[field][0][MIDDLE + a + SIDE * (b + SIDE * c)] =
                        cell_at(twin, field,
                                (int64_t[]){box.first[0] + a, box.first[1] + b, box.first[2] + c});
        blocks[field][1][MIDDLE] = (moves ? twin->previous : twin->cells)[field][index];
        in[field] = blocks[field][0];
        out[field] = blocks[field][1];
    }
    if (moves)
        stencil(in, out, &box, &twin->rule);
    for (int field = 0; field < FIELDS; field++)
        twin->previous[field][index] = blocks[field][1][MIDDLE];
}

void twin_step_arrays(struct twin *twin, size_t steps)
{
    struct incr_grid_spec doubles = {0};
    add_stencil(&doubles, &(struct rule){0});
    twin->rule.gain = 1 - (float)(twin->steps % 7) / 16;
    for (size_t step = 0; step < steps; step++, twin->steps++) {
        for (int64_t index = 0; index < twin->count; index++)
            update_cell(twin, doubles.cpu_fields, index);
        for (int field = 0; field < FIELDS; field++) {
            double *next = twin->previous[field];
            twin->previous[field] = twin->cells[field];
            twin->cells[field] = next;
        }
    }
}

void twin_step(struct twin *twin, size_t steps)
{
    twin_step_arrays(twin, steps);
    twin_expect(twin, "the argument's status", incr_grid_set_arg(twin->grid, &twin->rule), 0);
    twin_expect(twin, "stepping's status", incr_grid_step(twin->grid, steps), 0);
}

static void compare_layers(void *cells, size_t first, size_t count, void *context)
{
    struct passage *passage = context;
    const struct twin *twin = passage->twin;
    for (size_t i = 0; i < count * layer_cells(twin); i++, passage->compared_cells++)
        twin_expect(twin, passage->name,
                    twin->spec.single_precision ? ((float *)cells)[i] : ((double *)cells)[i],
                    passage->cells[first * layer_cells(twin) + i]);
}

static void compare_field(const struct twin *twin, int field)
{
    struct passage passage = {twin, twin->spec.fields[field].name, twin->cells[field], 0};
    twin_expect(twin, "gathering's status",
                incr_grid_gather_field(twin->grid, field, compare_layers, &passage), 0);
    twin_expect(twin, "the count gathered", (double)passage.compared_cells,
                incr_grid_rank() == 0 ? (double)twin->count : 0);
}

static void compare_reductions(const struct twin *twin, int field)
{
    static const char *const names[] = {"sum", "least", "greatest", "change", "norm"};
    double wanted[] = {0, INFINITY, -INFINITY, 0, 0};
    for (int64_t i = 0; i < twin->count; i++) {
        const double cell = twin->cells[field][i];
        wanted[INCR_GRID_SUM] += cell;
        wanted[INCR_GRID_MIN] = fmin(wanted[INCR_GRID_MIN], cell);
        wanted[INCR_GRID_MAX] = fmax(wanted[INCR_GRID_MAX], cell);
        wanted[INCR_GRID_MAX_CHANGE] =
            fmax(wanted[INCR_GRID_MAX_CHANGE], fabs(cell - twin->previous[field][i]));
        wanted[INCR_GRID_L2_NORM] += cell * cell;
    }
    wanted[INCR_GRID_L2_NORM] = sqrt(wanted[INCR_GRID_L2_NORM]);
    /* Each makes all the ranks meet, so only the first field gets them all. */
    for (enum incr_grid_reduction how = field == 0 ? INCR_GRID_SUM : INCR_GRID_MAX_CHANGE;
         how <= INCR_GRID_L2_NORM; how++)
        expect_within(twin, names[how], incr_grid_reduce_field(twin->grid, field, how), wanted[how],
                      how == INCR_GRID_SUM ? (double)twin->count : 10);
}

void twin_compare(const struct twin *twin)
{
    twin_expect(twin, "the step count", (double)incr_grid_step_count(twin->grid),
                (double)twin->steps);
    for (int field = 0; field < FIELDS; field++) {
        compare_reductions(twin, field);
        compare_field(twin, field);
    }
}
