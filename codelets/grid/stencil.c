#include "codelets/grid/stencil.h"

#include "codelets/grid/device.h"
#include "codelets/kit/message.h"

#include <errno.h>

enum {
    MAX_COPIES = INCR_DIRECTIONS + 2 * INCR_AXES,
    COPIES_PER_LAUNCH = 8, /* as in copy.cl */
    ARGUMENTS_PER_COPY = 3,
    COPY_GROUP_ITEMS = 256,
    /* Enough to fill a large GPU. Each item loops over the rest of a region. */
    MAX_COPY_ITEMS = 1 << 17,
    /* Wide, for whole lines of memory, and two rows high, which share most of what they read. */
    STENCIL_GROUP_WIDTH = 128,
    STENCIL_GROUP_HEIGHT = 2
};

static const char copy_source[] = {
#include "codelets/grid/copy.cl.inc"
};

/* Copies between a task's buffers, none of which depends on another. */
struct copies {
    int count;
    struct buffer_copy {
        int from, to;
        struct incr_copy cells;
    } list[MAX_COPIES];
};

static void list_copies_before(const struct incr_tile *tile, struct copies *copies)
{
    copies->count = 0;
    for (int i = 0; i < tile->link_count; i++) {
        const struct incr_region *halo = &tile->links[i].halo;
        copies->list[copies->count++] = (struct buffer_copy){
            incr_halo_buffer(i), INCR_BUFFER_IN, {*halo, incr_packed_layout(halo), tile->layout}};
    }
    struct incr_region fixed[2 * INCR_AXES];
    const int fixed_count = incr_fixed_regions(&tile->grid->geometry, &tile->region, fixed);
    for (int i = 0; i < fixed_count; i++)
        copies->list[copies->count++] = (struct buffer_copy){
            INCR_BUFFER_IN, INCR_BUFFER_OUT, {fixed[i], tile->layout, tile->layout}};
}

static void list_copies_after(const struct incr_tile *tile, struct copies *copies)
{
    copies->count = 0;
    for (int i = 0; i < tile->link_count; i++) {
        const struct incr_region *edge = &tile->links[i].edge;
        copies->list[copies->count++] = (struct buffer_copy){
            INCR_BUFFER_OUT, incr_edge_buffer(i), {*edge, tile->layout, incr_packed_layout(edge)}};
    }
}

static struct incr_grid_box begin_step(struct incr_tile *tile)
{
    const struct incr_grid_box box = incr_box_of(tile, &tile->moving);
    incr_ledger_begin_step(tile);
    incr_residence_update(tile);
    return box;
}

static void *cells_of(void *buffers[], int buffer)
{
    return (void *)STARPU_VECTOR_GET_PTR(buffers[buffer]);
}

static void copy_on_cpu(const struct copies *copies, void *buffers[], size_t cell_bytes)
{
    for (const struct buffer_copy *copy = copies->list; copy < copies->list + copies->count; copy++)
        incr_copy_cells(&copy->cells, cells_of(buffers, copy->from), cells_of(buffers, copy->to),
                        cell_bytes);
}

static void step_on_cpu(void *buffers[], void *arg)
{
    struct incr_tile *tile = arg;
    const struct incr_grid_box box = begin_step(tile);
    struct copies copies;
    list_copies_before(tile, &copies);
    copy_on_cpu(&copies, buffers, tile->cell_bytes);
    if (incr_region_cells(&tile->moving) > 0)
        tile->grid->cpu(cells_of(buffers, INCR_BUFFER_IN), cells_of(buffers, INCR_BUFFER_OUT), &box,
                        tile->grid->arg);
    list_copies_after(tile, &copies);
    copy_on_cpu(&copies, buffers, tile->cell_bytes);
}

static cl_uint16 shape_of(const struct incr_copy *copy)
{
    const struct incr_region *region = &copy->region;
    return (cl_uint16){{region->count[0], region->count[1], region->count[2], 0,
                        incr_index_of(&copy->from, region->first), copy->from.stride[1],
                        copy->from.stride[2], 0, incr_index_of(&copy->to, region->first),
                        copy->to.stride[1], copy->to.stride[2]}};
}

static cl_int launch_copies(const struct incr_call *call, const struct buffer_copy *list, int count)
{
    cl_mem from[COPIES_PER_LAUNCH] = {0}, to[COPIES_PER_LAUNCH] = {0};
    cl_uint16 shapes[COPIES_PER_LAUNCH] = {0};
    size_t items = 1;
    for (int i = 0; i < count; i++) {
        from[i] = incr_device_memory(call, list[i].from);
        to[i] = incr_device_memory(call, list[i].to);
        shapes[i] = shape_of(&list[i].cells);
        items = STARPU_MAX(items, (size_t)incr_region_cells(&list[i].cells.region));
    }
    struct incr_argument arguments[COPIES_PER_LAUNCH][ARGUMENTS_PER_COPY];
    for (int i = 0; i < COPIES_PER_LAUNCH; i++) {
        arguments[i][0] = (struct incr_argument){&from[i], sizeof(cl_mem)};
        arguments[i][1] = (struct incr_argument){&to[i], sizeof(cl_mem)};
        arguments[i][2] = (struct incr_argument){&shapes[i], sizeof *shapes};
    }
    const struct incr_range range = {{STARPU_MIN(items, (size_t)MAX_COPY_ITEMS), count, 1},
                                     {COPY_GROUP_ITEMS, 1, 1}};
    return incr_device_launch(call, "incr_grid_copy", *arguments,
                              COPIES_PER_LAUNCH * ARGUMENTS_PER_COPY, range);
}

static cl_int copy_on_device(const struct incr_call *call, const struct copies *copies)
{
    cl_int error = CL_SUCCESS;
    for (int done = 0; !error && done < copies->count; done += COPIES_PER_LAUNCH)
        error = launch_copies(call, copies->list + done,
                              STARPU_MIN(copies->count - done, (int)COPIES_PER_LAUNCH));
    return error;
}

static cl_int launch_stencil(const struct incr_call *call, const struct incr_grid *grid,
                             const struct incr_grid_box *box)
{
    cl_mem in = incr_device_memory(call, INCR_BUFFER_IN);
    cl_mem out = incr_device_memory(call, INCR_BUFFER_OUT);
    const struct incr_argument arguments[] = {{&in, sizeof(cl_mem)},
                                              {&out, sizeof(cl_mem)},
                                              {box, sizeof *box},
                                              {grid->arg, grid->arg_size}};
    struct incr_range range = {{1, 1, 1}, {STENCIL_GROUP_WIDTH, STENCIL_GROUP_HEIGHT, 1}};
    for (int axis = 0; axis < INCR_AXES; axis++)
        range.global[axis] = STARPU_MAX((size_t)box->count[axis], (size_t)1);
    range.global[1] = (range.global[1] - 1) / grid->rows_per_item + 1;
    return incr_device_launch(call, "stencil", arguments, grid->arg_size > 0 ? 4 : 3, range);
}

static void step_on_device(struct incr_call *call)
{
    struct incr_tile *tile = (struct incr_tile *)call->arg;
    const struct incr_grid_box box = begin_step(tile);
    struct copies copies;
    list_copies_before(tile, &copies);
    cl_int error = copy_on_device(call, &copies);
    if (!error && incr_region_cells(&tile->moving) > 0)
        error = launch_stencil(call, tile->grid, &box);
    list_copies_after(tile, &copies);
    if (!error)
        error = copy_on_device(call, &copies);
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}

/* A warm-up has no argument of ours, but runs on the thread that makes the codelet. */
static _Thread_local struct {
    const struct incr_grid *grid;
    cl_int error;
} trial;

static void warm_up(struct incr_call *call)
{
    if (!trial.error)
        trial.error = launch_copies(call, &(struct buffer_copy){0}, 1);
    if (!trial.error)
        trial.error = launch_stencil(call, trial.grid, &(struct incr_grid_box){0});
}

int incr_stencil_create(struct incr_grid *grid, const struct incr_grid_spec *spec)
{
    const struct incr_codelet_spec codelet = {
        .name = spec->name,
        .cpu = spec->cpu ? step_on_cpu : NULL,
        .source = spec->source,
        .opencl = step_on_device,
        .warm_up = warm_up,
    };
    trial.grid = grid;
    trial.error = CL_SUCCESS;
    const int status =
        incr_device_codelet(codelet, copy_source, grid->geometry.cell_bytes, &grid->stencil);
    if (status != 0 || !trial.error)
        return status;
    incr_kit_message("%s: cannot launch the kernel stencil(in, out, box%s): %s", spec->name,
                     spec->arg_size > 0 ? ", arg" : "", starpu_opencl_error_string(trial.error));
    return -EINVAL;
}
