#include "codelets/kit/region.h"

/* StarPU keeps a cl_mem in an integer. */
static cl_mem as_memory(uintptr_t handle)
{
    return (cl_mem)handle;
}

struct incr_region incr_region_of(const void *buffer)
{
    const struct starpu_variable_interface *variable = buffer;
    const struct starpu_vector_interface *vector = buffer;
    const struct starpu_matrix_interface *matrix = buffer;
    const struct starpu_block_interface *block = buffer;
    switch (*(const enum starpu_data_interface_id *)buffer) {
    case STARPU_VARIABLE_INTERFACE_ID:
        return (struct incr_region){as_memory(variable->dev_handle), variable->offset,
                                    variable->elemsize, .dimensions = 1, .shape = {1, 1, 1}};
    case STARPU_VECTOR_INTERFACE_ID:
        return (struct incr_region){as_memory(vector->dev_handle), vector->offset, vector->elemsize,
                                    .dimensions = 1, .shape = {vector->nx, 1, 1}};
    case STARPU_MATRIX_INTERFACE_ID:
        return (struct incr_region){as_memory(matrix->dev_handle),
                                    matrix->offset,
                                    matrix->elemsize,
                                    .dimensions = 2,
                                    .shape = {matrix->nx, matrix->ny, 1},
                                    .row_pitch = matrix->ld};
    case STARPU_BLOCK_INTERFACE_ID:
        return (struct incr_region){as_memory(block->dev_handle),
                                    block->offset,
                                    block->elemsize,
                                    .dimensions = 3,
                                    .shape = {block->nx, block->ny, block->nz},
                                    .row_pitch = block->ldy,
                                    .plane_pitch = block->ldz};
    default:
        return (struct incr_region){.shape = {1, 1, 1}};
    }
}

bool incr_region_is_empty(const struct incr_region *region)
{
    return region->shape[0] == 0 || region->shape[1] == 0 || region->shape[2] == 0;
}

/* From the first element to the last, gaps included. */
static size_t span_bytes(const struct incr_region *region)
{
    return ((region->shape[2] - 1) * region->plane_pitch +
            (region->shape[1] - 1) * region->row_pitch + region->shape[0]) *
           region->element_bytes;
}

/* One end of a copy. */
struct place {
    cl_mem memory;
    size_t offset_bytes;
};

/* Drivers check each coordinate against its pitch, so an offset cannot all go into the first. */
static void find_corner(size_t offset_bytes, size_t row_bytes, size_t plane_bytes,
                        size_t corner[INCR_MAX_DIMENSIONS])
{
    corner[2] = plane_bytes ? offset_bytes / plane_bytes : 0;
    offset_bytes -= corner[2] * plane_bytes;
    corner[1] = offset_bytes / row_bytes;
    corner[0] = offset_bytes % row_bytes;
}

static cl_int copy_elements(cl_command_queue queue, const struct incr_region *region,
                            struct place from, struct place to)
{
    const size_t *shape = region->shape;
    const size_t box[] = {shape[0] * region->element_bytes, shape[1], shape[2]};
    if (span_bytes(region) == box[0] * box[1] * box[2])
        return clEnqueueCopyBuffer(queue, from.memory, to.memory, from.offset_bytes,
                                   to.offset_bytes, span_bytes(region), 0, NULL, NULL);

    /* OpenCL wants planes to be a whole number of rows apart. Others go one at a time. */
    const size_t row_bytes = region->row_pitch * region->element_bytes;
    const size_t step_bytes = region->plane_pitch * region->element_bytes;
    const bool is_one_box = step_bytes % row_bytes == 0;
    const size_t plane_bytes = is_one_box ? step_bytes : 0;
    const size_t part[] = {box[0], box[1], is_one_box ? box[2] : 1};
    cl_int error = CL_SUCCESS;
    for (size_t z = 0; !error && z < box[2]; z += part[2]) {
        size_t source[INCR_MAX_DIMENSIONS], target[INCR_MAX_DIMENSIONS];
        find_corner(from.offset_bytes + z * step_bytes, row_bytes, plane_bytes, source);
        find_corner(to.offset_bytes + z * step_bytes, row_bytes, plane_bytes, target);
        error =
            clEnqueueCopyBufferRect(queue, from.memory, to.memory, source, target, part, row_bytes,
                                    plane_bytes, row_bytes, plane_bytes, 0, NULL, NULL);
    }
    return error;
}

cl_int incr_region_copy_out(cl_command_queue queue, const struct incr_region *region, cl_mem *copy)
{
    cl_context context = NULL;
    cl_int error =
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (!error)
        *copy = clCreateBuffer(context, CL_MEM_READ_WRITE, span_bytes(region), NULL, &error);
    if (error)
        return error;
    return copy_elements(queue, region, (struct place){region->memory, region->offset_bytes},
                         (struct place){*copy, 0});
}

cl_int incr_region_copy_back(cl_command_queue queue, const struct incr_region *region, cl_mem copy)
{
    return copy_elements(queue, region, (struct place){copy, 0},
                         (struct place){region->memory, region->offset_bytes});
}
