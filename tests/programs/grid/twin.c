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

/* Every operation takes part, with another weight than the rest. */
static void compare_expression(const struct twin *twin)
{
    double sum = 0, least = INFINITY;
    for (int64_t i = 0; i < twin->count; i++) {
        const double wave = twin->cells[WAVE][i], slope = twin->cells[SLOPE][i];
        const double mask = twin->cells[MASK][i], flow = twin->cells[FLOW][i];
        const int64_t x = i % twin->size[0], y = i / twin->size[0] % twin->size[1];
        const int64_t z = i / twin->size[0] / twin->size[1];
        const double value =
            ((mask > 1 && x != 2) || (y >= 3 && z != 1) ? -slope
             : mask <= 0                                ? exp(mask)
                                                        : 0.5) +
            hypot(wave, flow) / 2 - twin->previous[WAVE][i] * (slope < mask) +
            fmax(sin(slope), cos(mask)) * fmin(sqrt(fabs(flow)), log(pow(mask, 2) + 1));
        sum += value;
        least = fmin(least, value);
    }
    const char *text =
        "(mask > 1 && !(x == 2) || y >= 3 && z != 1 ? -slope : mask <= 0 ? exp(mask) : .5) +"
        "hypot(wave, 'flow') / 2 - previous(wave) * (slope < mask) +"
        "fmax(sin(slope), cos(mask)) * fmin(sqrt(fabs(flow)), log(pow(mask, 2) + 1)) ";
    expect_within(twin, "an expression's sum",
                  incr_grid_reduce_expression(twin->grid, INCR_GRID_SUM, text), sum,
                  (double)twin->count);
    twin_expect(twin, "an expression's least",
                incr_grid_reduce_expression(twin->grid, INCR_GRID_MIN, text), least);
}

/* All but the first and last cells along x, and the first along the other axes. */
static void compare_sample(const struct twin *twin)
{
    const size_t *size = twin->spec.size, first[] = {1, 1, size[2] > 0};
    const size_t count[] = {size[0] - 2, size[1] - 1, size[2] ? size[2] - 1 : 1};
    double *values = incr_allocate((size_t)twin->count, sizeof *values), *next = values;
    twin_expect(twin, "sampling's status", incr_grid_sample(twin->grid, FLOW, first, count, values),
                0);
    for (size_t z = first[2]; z < first[2] + count[2]; z++)
        for (size_t y = 1; y <= count[1]; y++)
            for (size_t x = 1; x <= count[0]; x++)
                twin_expect(twin, "a sample", *next++,
                            twin->cells[FLOW][x + size[0] * (y + size[1] * z)]);
    free(values);
}

struct visit {
    struct twin *twin;
    bool is_writing; /* or else it compares */
    int64_t cells;
};

static void visit_cell(struct visit *visit, void *cells, int64_t i, double wanted)
{
    const bool is_single = visit->twin->spec.single_precision;
    if (visit->is_writing && is_single)
        ((float *)cells)[i] = (float)wanted;
    else if (visit->is_writing)
        ((double *)cells)[i] = wanted;
    else
        twin_expect(visit->twin, "a cell in place",
                    is_single ? ((float *)cells)[i] : ((double *)cells)[i], wanted);
    visit->cells++;
}

static void visit_tile(void *const *cells, const struct incr_grid_box *box, void *context)
{
    struct visit *visit = context;
    const int64_t *size = visit->twin->size, *count = box->count, *first = box->first;
    for (int64_t i = 0; i < count[0] * count[1] * count[2]; i++) {
        const int64_t x = i % count[0], y = i / count[0] % count[1], z = i / count[0] / count[1];
        const int64_t in_grid = first[0] + x + size[0] * (first[1] + y + size[1] * (first[2] + z));
        for (int field = 0; field < FIELDS; field++)
            if (cells[field])
                visit_cell(visit, cells[field],
                           box->start + x + y * box->stride[1] + z * box->stride[2],
                           visit->twin->cells[field][in_grid]);
    }
}

void twin_write(struct twin *twin, int field, unsigned seed)
{
    struct visit visit = {twin, .is_writing = false};
    twin_expect(twin, "reading's status",
                incr_grid_read_tiles(twin->grid, INCR_GRID_ALL_FIELDS, visit_tile, &visit), 0);
    if (incr_grid_rank_count() == 1)
        twin_expect(twin, "the count visited", (double)visit.cells, FIELDS * (double)twin->count);
    randomise(twin, twin->cells[field], seed);
    if (twin->spec.fields[field].flags & INCR_GRID_CONSTANT)
        copy_array(twin, twin->previous[field], twin->cells[field]);
    visit.is_writing = true;
    twin_expect(twin, "writing's status",
                incr_grid_write_tiles(twin->grid, field, visit_tile, &visit), 0);
}

void twin_compare(const struct twin *twin)
{
    twin_expect(twin, "the step count", (double)incr_grid_step_count(twin->grid),
                (double)twin->steps);
    compare_expression(twin);
    compare_sample(twin);
    for (int field = 0; field < FIELDS; field++) {
        compare_reductions(twin, field);
        compare_field(twin, field);
    }
}
