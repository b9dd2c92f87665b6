#include "codelets/grid/stencil.h"

#include "codelets/grid/device.h"
#include "codelets/grid/ledger.h"
#include "codelets/grid/residence.h"
#include "codelets/kit/message.h"
#include "scheduler/starpu/maker.h"

#include <errno.h>

static const char copy_source[] = {
#include "codelets/grid/copy.cl.inc"
};

/* A step under way on some worker. */
struct pass {
    const struct incr_device_kind *kind;
    struct incr_turn turn;
    struct incr_copies copies; /* not launched yet */
    const char *refusal;       /* the first; nothing is launched after it */
};

static void launch_copies(struct pass *pass)
{
    if (pass->copies.count > 0 && !pass->refusal)
        pass->refusal = pass->kind->copy(&pass->turn, &pass->copies);
    pass->copies.count = 0;
}

static void copy(struct pass *pass, int from, int to, struct incr_copy cells)
{
    pass->copies.list[pass->copies.count++] = (struct incr_buffer_copy){from, to, cells};
    if (pass->copies.count == INCR_COPIES_PER_LAUNCH)
        launch_copies(pass);
}

/* Fills the halo of `in`, and what the stencil does not write, or may read, of `out`. */
static void prepare_field(struct pass *pass, const struct incr_step *step, int number)
{
    const struct incr_tile *tile = step->tile;
    const struct incr_field *field = &tile->grid->fields.list[number];
    for (int i = 0; field->halo_slot >= 0 && i < tile->link_count; i++)
        copy(pass, incr_halo_buffer(tile->grid, i), field->buffer,
             incr_link_unpacking(&tile->links[i], field));
    if (incr_is_constant(field))
        return;
    struct incr_region kept[2 * INCR_AXES] = {tile->region};
    const int kept_count = step->fields_without_past >> number & 1
                               ? 1
                               : incr_fixed_regions(&tile->grid->geometry, &tile->region, kept);
    for (int i = 0; i < kept_count; i++)
        copy(pass, field->buffer, field->buffer + 1,
             (struct incr_copy){kept[i], tile->layout, tile->layout, false});
}

static void pack_edges(struct pass *pass, const struct incr_tile *tile,
                       const struct incr_field *field)
{
    for (int i = 0; field->halo_slot >= 0 && i < tile->link_count; i++)
        copy(pass, field->buffer + 1, incr_edge_buffer(tile->grid, i),
             incr_link_packing(tile, &tile->links[i], field));
}

static void run_step(const struct incr_step *step, const struct incr_device_kind *kind,
                     struct incr_turn turn)
{
    struct incr_tile *tile = step->tile;
    struct incr_grid *grid = tile->grid;
    incr_ledger_begin_step(tile, (int)(step->index % 2));
    incr_residence_update(tile, step->index + 1);

    turn.grid = grid;
    struct pass pass = {.kind = kind, .turn = turn};
    for (int number = 0; number < grid->fields.count; number++)
        prepare_field(&pass, step, number);
    launch_copies(&pass);
    struct incr_grid_box box = incr_box_of(tile, &tile->moving);
    box.step = step->number;
    if (!pass.refusal && incr_region_cells(&tile->moving) > 0)
        pass.refusal = kind->stencil(&turn, &box, step->arg->bytes);
    for (int number = 0; number < grid->fields.count; number++)
        pack_edges(&pass, tile, &grid->fields.list[number]);
    launch_copies(&pass);
    if (pass.refusal && incr_ledger_fail(&grid->ledger, -EIO))
        incr_kit_message("%s: a device refused step %lld: %s", grid->stencil->name,
                         (long long)step->number, pass.refusal);
}

static const char *copy_on_cpu(const struct incr_turn *turn, const struct incr_copies *copies)
{
    for (const struct incr_buffer_copy *one = copies->list; one < copies->list + copies->count;
         one++)
        incr_copy_cells(&one->cells, incr_turn_cells(turn, one->from),
                        incr_turn_cells(turn, one->to), turn->grid->geometry.cell_bytes);
    return NULL;
}

static const char *stencil_on_cpu(const struct incr_turn *turn, const struct incr_grid_box *box,
                                  const void *arg)
{
    const struct incr_field_cells cells = incr_turn_fields(turn);
    if (turn->grid->cpu)
        turn->grid->cpu(cells.in[0], cells.out[0], box, arg);
    else
        turn->grid->cpu_fields(cells.in, cells.out, box, arg);
    return NULL;
}

static void step_on_cpu(void *buffers[], void *step)
{
    static const struct incr_device_kind core = {.copy = copy_on_cpu, .stencil = stencil_on_cpu};
    run_step(step, &core, (struct incr_turn){.buffers = buffers});
}

static void step_on_opencl(struct incr_call *call)
{
    run_step(call->arg, &incr_grid_opencl,
             (struct incr_turn){.buffers = call->buffers, .opencl = call});
}

static void step_on_cuda(void *buffers[], void *step, incr_cuda_stream stream)
{
    run_step(step, &incr_grid_cuda, (struct incr_turn){.buffers = buffers, .cuda = stream});
}

/* A warm-up has no argument of ours, but runs on the thread that makes the codelet. */
static _Thread_local struct {
    const struct incr_grid *grid;
    const char *refusal;
} trial;

static void warm_up(struct incr_call *call)
{
    const struct incr_turn turn = {.grid = trial.grid, .opencl = call};
    if (!trial.refusal)
        trial.refusal = incr_grid_opencl.copy(&turn, &(struct incr_copies){.count = 1});
    if (!trial.refusal)
        trial.refusal =
            incr_grid_opencl.stencil(&turn, &(struct incr_grid_box){0}, trial.grid->arg);
}

int incr_stencil_create(struct incr_grid *grid, const struct incr_grid_spec *spec)
{
    const struct incr_codelet_spec codelet = {
        .name = spec->name,
        .cpu = spec->cpu || spec->cpu_fields ? step_on_cpu : NULL,
        .source = spec->source,
        .opencl = step_on_opencl,
        .warm_up = warm_up,
        .cuda = spec->cuda || spec->cuda_fields ? step_on_cuda : NULL,
    };
    trial.grid = grid;
    trial.refusal = NULL;
    const int status =
        incr_device_codelet(codelet, copy_source, grid->geometry.cell_bytes, &grid->stencil);
    if (status == 0)
        incr_private_note_maker(grid->stencil, INCR_MAKER_GRID);
    if (status != 0 || !trial.refusal)
        return status;
    incr_kit_message("%s: cannot launch the kernel stencil(%d pointers, box%s): %s", spec->name,
                     grid->fields.buffer_count, spec->arg_size > 0 ? ", arg" : "", trial.refusal);
    return -EINVAL;
}
