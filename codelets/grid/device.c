#include "codelets/grid/device.h"

#include "codelets/kit/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char prelude[] = {
#include "codelets/grid/prelude.cl.inc"
};

int incr_device_codelet(struct incr_codelet_spec spec, const char *helpers, size_t cell_bytes,
                        struct starpu_codelet **codelet)
{
    char *source = NULL;
    if (spec.source && asprintf(&source, "%s%s\n#line 1\n%s", prelude, helpers, spec.source) < 0) {
        incr_kit_message("%s: out of memory", spec.name);
        return -ENOMEM;
    }
    spec.source = source;
    spec.opencl = source ? spec.opencl : NULL;
    spec.needs_fp64 = cell_bytes == sizeof(double);
    spec.build_options = spec.needs_fp64 ? NULL : "-DINCR_GRID_SINGLE";
    const int status = incr_codelet_create(&spec, codelet);
    if (status == 0)
        (*codelet)->nbuffers = STARPU_VARIABLE_NBUFFERS;
    free(source);
    return status;
}

int incr_submit_or_destroy(struct starpu_task *task)
{
    const int status = starpu_task_submit(task);
    if (status != 0) {
        task->destroy = 0;
        starpu_task_destroy(task);
    }
    return status;
}

struct incr_grid_box incr_box_of(const struct incr_tile *tile, const struct incr_region *region)
{
    struct incr_grid_box box = {.start = incr_index_of(&tile->layout, region->first)};
    for (int axis = 0; axis < INCR_AXES; axis++) {
        box.first[axis] = region->first[axis];
        box.count[axis] = region->count[axis];
        box.stride[axis] = tile->layout.stride[axis];
    }
    return box;
}

struct incr_shape incr_shape_of(const struct incr_copy *copy)
{
    struct incr_shape shape = {
        .negates = copy->negates,
        .from_start = (uint32_t)incr_index_of(&copy->from, copy->region.first),
        .to_start = (uint32_t)incr_index_of(&copy->to, copy->region.first),
    };
    for (int axis = 0; axis < INCR_AXES; axis++) {
        shape.count[axis] = (uint32_t)copy->region.count[axis];
        shape.from_stride[axis] = (uint32_t)copy->from.stride[axis];
        shape.to_stride[axis] = (uint32_t)copy->to.stride[axis];
    }
    return shape;
}

struct incr_field_cells incr_turn_fields(const struct incr_turn *turn)
{
    struct incr_field_cells cells = {0};
    for (int number = 0; number < turn->grid->fields.count; number++) {
        const struct incr_field *field = &turn->grid->fields.list[number];
        cells.in[number] = incr_turn_cells(turn, field->buffer);
        if (!incr_is_constant(field))
            cells.out[number] = incr_turn_cells(turn, field->buffer + 1);
    }
    return cells;
}
