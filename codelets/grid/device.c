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

static void destroy(struct starpu_task *task)
{
    task->destroy = 0;
    starpu_task_destroy(task);
}

/* StarPU frees the lists. */
struct starpu_task *incr_task_create(struct starpu_codelet *codelet, int buffer_count)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->nbuffers = buffer_count;
    if (buffer_count <= STARPU_NMAXBUFS)
        return task;
    task->dyn_handles = calloc((size_t)buffer_count, sizeof(starpu_data_handle_t));
    task->dyn_modes = calloc((size_t)buffer_count, sizeof *task->dyn_modes);
    if (task->dyn_handles && task->dyn_modes)
        return task;
    destroy(task);
    return NULL;
}

void incr_task_set_buffer(struct starpu_task *task, int buffer, starpu_data_handle_t handle,
                          enum starpu_data_access_mode mode)
{
    STARPU_TASK_SET_HANDLE(task, handle, buffer);
    STARPU_TASK_SET_MODE(task, mode, buffer);
}

int incr_submit_or_destroy(struct starpu_task *task)
{
    const int status = starpu_task_submit(task);
    if (status != 0)
        destroy(task);
    return status;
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
