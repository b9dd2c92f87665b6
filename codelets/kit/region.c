#include "codelets/kit/region.h"

#define PLACE_OF(buffer) (buffer)->ptr, (buffer)->dev_handle, (buffer)->offset, (buffer)->elemsize
#define MOVE_TO(buffer, memory) ((buffer).ptr = (buffer).dev_handle = (memory), (buffer).offset = 0)

struct incr_region incr_region_of(const void *buffer)
{
    const struct starpu_variable_interface *variable = buffer;
    const struct starpu_vector_interface *vector = buffer;
    const struct starpu_matrix_interface *matrix = buffer;
    const struct starpu_block_interface *block = buffer;
    switch (*(const enum starpu_data_interface_id *)buffer) {
    case STARPU_VARIABLE_INTERFACE_ID:
        /* StarPU 1.3 sets no `dev_handle` for a variable that it allocates. */
        return (struct incr_region){variable->ptr,
                                    variable->offset ? variable->dev_handle : variable->ptr,
                                    variable->offset,
                                    variable->elemsize,
                                    1,
                                    .shape = {1, 1, 1}};
    case STARPU_VECTOR_INTERFACE_ID:
        return (struct incr_region){PLACE_OF(vector), 1, .shape = {vector->nx, 1, 1}};
    case STARPU_MATRIX_INTERFACE_ID:
        return (struct incr_region){
            PLACE_OF(matrix), 2, {matrix->nx, matrix->ny, 1}, matrix->ld, 0};
    case STARPU_BLOCK_INTERFACE_ID:
        return (struct incr_region){
            PLACE_OF(block), 3, {block->nx, block->ny, block->nz}, block->ldy, block->ldz};
    default:
        return (struct incr_region){.shape = {1, 1, 1}};
    }
}

bool incr_region_is_empty(const struct incr_region *region)
{
    return region->shape[0] == 0 || region->shape[1] == 0 || region->shape[2] == 0;
}

static struct incr_rows rows_of(const struct incr_queue *queue, const struct incr_region *region)
{
    const size_t pitch_bytes = region->row_pitch * region->element_bytes;
    return queue->driver == &incr_cuda_driver
               ? (struct incr_rows){region->address, 0, pitch_bytes}
               : (struct incr_rows){region->memory, region->offset_bytes, pitch_bytes};
}

bool incr_is_packed(const struct incr_queue *queue, const void *buffer)
{
    const struct incr_region region = incr_region_of(buffer);
    const size_t *shape = region.shape;
    return incr_region_is_empty(&region) ||
           (rows_of(queue, &region).offset_bytes == 0 &&
            (region.dimensions < 2 || region.row_pitch == shape[0]) &&
            (region.dimensions < 3 || region.plane_pitch == shape[0] * shape[1]));
}

/* In as few commands as the gaps allow. */
static void copy_elements(const struct incr_queue *queue, const struct incr_region *region,
                          uintptr_t copy, bool is_to_copy)
{
    struct incr_rows piece = rows_of(queue, region);
    const size_t plane_bytes = region->plane_pitch * region->element_bytes;
    size_t row_bytes = region->shape[0] * region->element_bytes;
    size_t rows = region->shape[1], planes = region->shape[2];
    if (rows == 1 || piece.pitch_bytes == row_bytes) {
        row_bytes *= rows;
        rows = planes;
        planes = 1;
        piece.pitch_bytes = plane_bytes;
    } else if (plane_bytes == rows * piece.pitch_bytes) {
        rows *= planes;
        planes = 1;
    }
    struct incr_rows packed = {copy, 0, row_bytes};
    for (size_t plane = 0; plane < planes; plane++) {
        queue->driver->copy_rows(queue, is_to_copy ? piece : packed, is_to_copy ? packed : piece,
                                 row_bytes, rows);
        piece.offset_bytes += plane_bytes;
        packed.offset_bytes += rows * row_bytes;
    }
}

void incr_pack(const struct incr_queue *queue, const void *buffer, struct incr_packed *copy)
{
    const struct incr_region region = incr_region_of(buffer);
    const size_t *shape = region.shape;
    copy->memory =
        queue->driver->allocate(queue, shape[0] * shape[1] * shape[2] * region.element_bytes);
    copy_elements(queue, &region, copy->memory, true);
    switch (*(const enum starpu_data_interface_id *)buffer) {
    case STARPU_VARIABLE_INTERFACE_ID:
        copy->buffer.variable = *(const struct starpu_variable_interface *)buffer;
        MOVE_TO(copy->buffer.variable, copy->memory);
        break;
    case STARPU_VECTOR_INTERFACE_ID:
        copy->buffer.vector = *(const struct starpu_vector_interface *)buffer;
        MOVE_TO(copy->buffer.vector, copy->memory);
        break;
    case STARPU_MATRIX_INTERFACE_ID:
        copy->buffer.matrix = *(const struct starpu_matrix_interface *)buffer;
        MOVE_TO(copy->buffer.matrix, copy->memory);
        copy->buffer.matrix.ld = shape[0];
        break;
    default:
        copy->buffer.block = *(const struct starpu_block_interface *)buffer;
        MOVE_TO(copy->buffer.block, copy->memory);
        copy->buffer.block.ldy = shape[0];
        copy->buffer.block.ldz = shape[0] * shape[1];
    }
}

void incr_unpack(const struct incr_queue *queue, const void *buffer, const struct incr_packed *copy,
                 bool is_written)
{
    const struct incr_region region = incr_region_of(buffer);
    if (is_written)
        copy_elements(queue, &region, copy->memory, false);
    queue->driver->release(queue, copy->memory);
}
