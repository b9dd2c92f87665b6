#include "codelets/kit/launch.h"

#include "codelets/kit/message.h"
#include "codelets/kit/region.h"

static cl_int pass_buffer(void *const *buffers, cl_kernel kernel, cl_uint index)
{
    const struct incr_region region =
        buffers ? incr_region_of(buffers[index]) : (struct incr_region){0};
    if (!buffers || incr_region_is_empty(&region))
        return clSetKernelArg(kernel, index, sizeof(cl_mem), NULL);
    return region.memory ? clSetKernelArg(kernel, index, sizeof(cl_mem), &region.memory)
                         : CL_INVALID_MEM_OBJECT;
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, struct incr_range range)
{
    const bool has_groups = range.local[0] > 0;
    cl_uint dimensions = 0;
    for (; dimensions < INCR_MAX_DIMENSIONS && range.global[dimensions] > 0; dimensions++) {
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
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; !error && i < buffer_count; i++)
        error = pass_buffer(state->call.buffers, kernel, i);
    if (!error && state->arg_size > 0)
        error = clSetKernelArg(kernel, buffer_count, state->arg_size, state->call.arg);
    return error ? error : enqueue_range(state->call.queue, kernel, range);
}

cl_kernel incr_kernel(const struct incr_call *call, const char *name)
{
    return incr_program_kernel(((const struct incr_call_state *)call)->program, name);
}

/* A range of 5 by 0 reads as one of 5 in one dimension, so an empty matrix shows only in the
 * buffers: nothing is launched for a task that has outputs, all of them empty. */
static bool has_nothing_to_write(const struct incr_call_state *state)
{
    bool has_output = false;
    for (int i = 0; state->call.buffers && i < state->codelet->nbuffers; i++) {
        if (!(state->codelet->modes[i] & (STARPU_W | STARPU_REDUX)))
            continue;
        const struct incr_region region = incr_region_of(state->call.buffers[i]);
        if (!incr_region_is_empty(&region))
            return false;
        has_output = true;
    }
    return has_output;
}

void incr_launch(struct incr_call *call, const char *kernel, struct incr_range range)
{
    struct incr_call_state *state = (struct incr_call_state *)call;
    const bool is_empty = range.global[0] == 0 || (range.global[1] == 0 && range.global[2] > 0);
    if (state->error || is_empty || has_nothing_to_write(state))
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
    const struct incr_region region = incr_region_of(call->buffers[0]);
    if (incr_region_is_empty(&region))
        return;
    /* An unknown interface gets one work-item, and fails when it is passed to the kernel. */
    struct incr_range range = {.global = {1}};
    for (unsigned i = 0; i < region.dimensions; i++)
        range.global[i] = region.shape[i];
    incr_launch(call, state->program->kernels[0].name, range);
}
