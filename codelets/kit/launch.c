#include "codelets/kit/launch.h"

#include "codelets/kit/message.h"

enum {
    MAX_DIMENSIONS = 3
};

/* Where a task's buffer is on the device. */
struct region {
    cl_mem memory;
    size_t offset_bytes;
    size_t size_bytes; /* from the first element to the last, gaps included */
    size_t shape[MAX_DIMENSIONS];
};

/* StarPU keeps a cl_mem in an integer. */
static cl_mem as_memory(uintptr_t handle)
{
    return (cl_mem)handle;
}

/* `memory` is NULL for an interface that the kit does not know. */
static struct region find_region(const void *buffer)
{
    const struct starpu_variable_interface *variable = buffer;
    const struct starpu_vector_interface *vector = buffer;
    const struct starpu_matrix_interface *matrix = buffer;
    const struct starpu_block_interface *block = buffer;
    switch (*(const enum starpu_data_interface_id *)buffer) {
    case STARPU_VARIABLE_INTERFACE_ID:
        return (struct region){
            as_memory(variable->dev_handle), variable->offset, variable->elemsize, {1}};
    case STARPU_VECTOR_INTERFACE_ID:
        return (struct region){as_memory(vector->dev_handle),
                               vector->offset,
                               vector->nx * vector->elemsize,
                               {vector->nx}};
    case STARPU_MATRIX_INTERFACE_ID:
        return (struct region){as_memory(matrix->dev_handle),
                               matrix->offset,
                               ((size_t)matrix->ld * (matrix->ny - 1) + matrix->nx) *
                                   matrix->elemsize,
                               {matrix->nx, matrix->ny}};
    case STARPU_BLOCK_INTERFACE_ID:
        return (struct region){as_memory(block->dev_handle),
                               block->offset,
                               ((size_t)block->ldz * (block->nz - 1) +
                                (size_t)block->ldy * (block->ny - 1) + block->nx) *
                                   block->elemsize,
                               {block->nx, block->ny, block->nz}};
    default:
        return (struct region){0};
    }
}

/* A piece of partitioned data can start anywhere in its parent's memory, but OpenCL 1.2 has no
 * pointer into a buffer that starts anywhere. The kernel gets a copy of such a piece. */
static cl_int copy_piece(cl_command_queue queue, const struct region *region, cl_mem *copy)
{
    cl_context context = NULL;
    cl_int error =
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (!error)
        *copy = clCreateBuffer(context, CL_MEM_READ_WRITE, region->size_bytes, NULL, &error);
    if (!error)
        error = clEnqueueCopyBuffer(queue, region->memory, *copy, region->offset_bytes, 0,
                                    region->size_bytes, 0, NULL, NULL);
    return error;
}

static cl_int pass_buffer(const struct incr_call *call, cl_kernel kernel, cl_uint index,
                          cl_mem *copy)
{
    if (!call->buffers)
        return clSetKernelArg(kernel, index, sizeof(cl_mem), NULL);
    const struct region region = find_region(call->buffers[index]);
    if (!region.memory)
        return CL_INVALID_MEM_OBJECT;
    if (region.offset_bytes == 0)
        return clSetKernelArg(kernel, index, sizeof(cl_mem), &region.memory);
    const cl_int error = copy_piece(call->queue, &region, copy);
    return error ? error : clSetKernelArg(kernel, index, sizeof(cl_mem), copy);
}

static cl_int return_copy(const struct incr_call *call, cl_uint index, cl_mem copy)
{
    const struct region region = find_region(call->buffers[index]);
    return clEnqueueCopyBuffer(call->queue, copy, region.memory, 0, region.offset_bytes,
                               region.size_bytes, 0, NULL, NULL);
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, struct incr_range range)
{
    const bool has_groups = range.local[0] > 0;
    cl_uint dimensions = 0;
    for (; dimensions < MAX_DIMENSIONS && range.global[dimensions] > 0; dimensions++) {
        const size_t group = range.local[dimensions] > 0 ? range.local[dimensions] : 1;
        range.local[dimensions] = group;
        range.global[dimensions] = (range.global[dimensions] + group - 1) / group * group;
    }
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, range.global,
                                  has_groups ? range.local : NULL, 0, NULL, NULL);
}

static cl_int launch(const struct incr_call_state *state, cl_kernel kernel, struct incr_range range)
{
    const cl_uint buffer_count = (cl_uint)state->codelet->nbuffers;
    cl_mem copies[STARPU_NMAXBUFS] = {0};
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; !error && i < buffer_count; i++)
        error = pass_buffer(&state->call, kernel, i, &copies[i]);
    if (!error && state->arg_size > 0)
        error = clSetKernelArg(kernel, buffer_count, state->arg_size, state->call.arg);
    if (!error)
        error = enqueue_range(state->call.queue, kernel, range);

    for (cl_uint i = 0; i < buffer_count; i++) {
        if (!copies[i])
            continue;
        if (!error && (state->codelet->modes[i] & STARPU_W))
            error = return_copy(&state->call, i, copies[i]);
        clReleaseMemObject(copies[i]);
    }
    return error;
}

cl_kernel incr_kernel(const struct incr_call *call, const char *name)
{
    return incr_program_kernel(((const struct incr_call_state *)call)->program, name);
}

void incr_launch(struct incr_call *call, const char *kernel, struct incr_range range)
{
    struct incr_call_state *state = (struct incr_call_state *)call;
    if (state->error || range.global[0] == 0)
        return;
    cl_kernel handle = incr_kernel(call, kernel);
    state->error = handle ? launch(state, handle, range) : CL_INVALID_KERNEL_NAME;
    if (state->error)
        incr_kit_message("%s: cannot launch kernel %s: %s", state->codelet->name, kernel,
                         starpu_opencl_error_string(state->error));
}

void incr_launch_elementwise(struct incr_call *call)
{
    struct incr_call_state *state = (struct incr_call_state *)call;
    const struct region region = find_region(call->buffers[0]);
    if (!region.memory &&
        starpu_data_get_size(STARPU_TASK_GET_HANDLE(starpu_task_get_current(), 0)))
        state->error = CL_INVALID_MEM_OBJECT;
    const struct incr_range range = {.global = {region.shape[0], region.shape[1], region.shape[2]}};
    incr_launch(call, state->program->kernels[0].name, range);
}
