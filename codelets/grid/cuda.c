/* A grid's launches on a CUDA device. */
#include "codelets/grid/device.h"

#ifdef STARPU_USE_CUDA

#include "codelets/grid/kernels.h"

static const char *last_error(void)
{
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? NULL : cudaGetErrorString(error);
}

static const char *copy(const struct incr_turn *turn, const struct incr_copies *copies)
{
    struct incr_cuda_copies launch = {.count = copies->count};
    for (int i = 0; i < copies->count; i++) {
        launch.from[i] = incr_turn_cells(turn, copies->list[i].from);
        launch.to[i] = incr_turn_cells(turn, copies->list[i].to);
        launch.shapes[i] = incr_shape_of(&copies->list[i].cells);
    }
    incr_grid_cuda_copy(&launch, turn->grid->geometry.cell_bytes, turn->cuda);
    return last_error();
}

static const char *stencil(const struct incr_turn *turn, const struct incr_grid_box *box,
                           const void *arg)
{
    const struct incr_field_cells cells = incr_turn_fields(turn);
    if (turn->grid->cuda)
        turn->grid->cuda(cells.in[0], cells.out[0], box, arg, turn->cuda);
    else
        turn->grid->cuda_fields(cells.in, cells.out, box, arg, turn->cuda);
    return last_error();
}

static const char *query(const struct incr_turn *turn, const struct incr_grid_box *box,
                         const struct incr_formula *formula, int reduction, size_t groups)
{
    struct incr_cuda_query launch = {
        .answers = incr_turn_cells(turn, INCR_BUFFER_ANSWERS),
        .code = formula->code,
        .box = *box,
        .reduction = reduction,
        .groups = (unsigned)groups,
    };
    for (int i = 0; i < formula->operand_count; i++)
        launch.operands[i] = incr_turn_cells(turn, INCR_BUFFER_OPERANDS + i);
    incr_grid_cuda_query(&launch, turn->grid->geometry.cell_bytes, turn->cuda);
    return last_error();
}

const struct incr_device_kind incr_grid_cuda = {copy, stencil, query};

#else

const struct incr_device_kind incr_grid_cuda = {0};

#endif
