#include "tests/programs/grid/stencil.h"

#include <string.h>

#define GLOBAL
#define real double
#define CELL static void update_double
#include "tests/programs/grid/cell.cl"
#undef real
#undef CELL
#define real float
#define CELL static void update_float
#include "tests/programs/grid/cell.cl" // NOLINT(readability-duplicate-include)
#undef real

static const char source[] = {
#include "tests/programs/grid/cell.cl.inc"
};

struct fields list_fields(const void *const *in, void *const *out)
{
    struct fields fields;
    memcpy(fields.in, in, sizeof fields.in);
    memcpy(fields.out, out, sizeof fields.out);
    return fields;
}

static void step(const void *const *in, void *const *out, const struct incr_grid_box *box,
                 const struct rule *rule, bool is_single)
{
    const struct fields fields = list_fields(in, out);
    for (long z = 0; z < box->count[2]; z++)
        for (long y = 0; y < box->count[1]; y++)
            for (long x = 0; x < box->count[0]; x++)
                if (is_single)
                    update_float(&fields, box, *rule, x, y, z);
                else
                    update_double(&fields, box, *rule, x, y, z);
}

static void step_doubles(const void *const *in, void *const *out, const struct incr_grid_box *box,
                         const void *arg)
{
    step(in, out, box, arg, false);
}

static void step_floats(const void *const *in, void *const *out, const struct incr_grid_box *box,
                        const void *arg)
{
    step(in, out, box, arg, true);
}

void add_stencil(struct incr_grid_spec *spec, struct rule *rule)
{
    static const struct incr_grid_field fields[FIELDS] = {
        [WAVE] = {"wave", INCR_GRID_PREVIOUS},
        [SLOPE] = {"slope", INCR_GRID_CONSTANT | INCR_GRID_ALONG_Y},
        [HEAT] = {"heat", INCR_GRID_NO_HALO},
        [FLOW] = {"flow", INCR_GRID_ALONG_X | INCR_GRID_ALONG_Z},
        [MASK] = {"mask", INCR_GRID_CONSTANT | INCR_GRID_NO_HALO},
    };
    memcpy(spec->fields, fields, sizeof fields);
    *rule =
        (struct rule){(int)spec->halo, spec->size[2] ? (int)spec->halo : 0, !spec->axes_only, 1};
    spec->arg = rule;
    spec->arg_size = sizeof *rule;
    spec->cpu_fields = spec->single_precision ? step_floats : step_doubles;
    spec->source = source;
#ifdef STARPU_USE_CUDA
    spec->cuda_fields = spec->single_precision ? step_floats_on_cuda : step_doubles_on_cuda;
#endif
}
