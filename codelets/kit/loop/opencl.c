#include "codelets/kit/loop/opencl.h"

#include "codelets/kit/launch.h"
#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/kernel.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/loop/view.h"
#include "codelets/kit/message.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const struct incr_program *program_of(const struct incr_call *call)
{
    return ((const struct incr_call_state *)call)->program;
}

static cl_uint parameter_count(cl_kernel kernel)
{
    cl_uint count = 0;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    return count;
}

static cl_uint plain_parameter_count(const struct incr_loop *loop)
{
    return (cl_uint)loop->array_count + (loop->spec.arg_size > 0);
}

/* Sets the arguments that follow the arrays. */
static cl_int pass_values(const struct incr_loop *loop, cl_kernel kernel, cl_ulong first)
{
    cl_int error = CL_SUCCESS;
    if (loop->spec.arg_size > 0)
        error =
            clSetKernelArg(kernel, (cl_uint)loop->array_count, loop->spec.arg_size, loop->spec.arg);
    if (!error && parameter_count(kernel) > plain_parameter_count(loop))
        error = clSetKernelArg(kernel, plain_parameter_count(loop), sizeof first, &first);
    return error;
}

static size_t group_items(cl_command_queue queue, cl_kernel kernel)
{
    cl_device_id device = NULL;
    size_t most = 1, items = INCR_GROUP_ITEMS;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    while (items > most)
        items /= 2;
    return items;
}

/* The kernel needs no test for the end of its range, so whole groups are followed by a launch for
 * the rest: see range.cl. Some drivers compile again for each size of group, so only two are used.
 */
static cl_int enqueue_exactly(cl_command_queue queue, cl_kernel kernel, size_t items,
                              size_t columns)
{
    const size_t width = columns ? columns : items, rows = columns ? items : 1;
    const size_t group = group_items(queue, kernel), rest = width % group;
    cl_int error = CL_SUCCESS;
    if (width > rest)
        error = clEnqueueNDRangeKernel(queue, kernel, 3, (size_t[]){0, 0, width},
                                       (size_t[]){width - rest, rows, 1}, (size_t[]){group, 1, 1},
                                       0, NULL, NULL);
    if (!error && rest > 0)
        error = clEnqueueNDRangeKernel(queue, kernel, 3, (size_t[]){width - rest, 0, width},
                                       (size_t[]){rest, rows, 1},
                                       (size_t[]){columns ? rest : 1, 1, 1}, 0, NULL, NULL);
    return error;
}

/* The one with the loop's name, or else the user's only one, or else NULL. */
static const struct incr_named_kernel *find_kernel(const struct incr_loop *loop,
                                                   const struct incr_program *program)
{
    const struct incr_named_kernel *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < program->kernel_count; i++) {
        const struct incr_named_kernel *kernel = &program->kernels[i];
        if (strcmp(kernel->name, loop->spec.name) == 0)
            return kernel;
        if (strncmp(kernel->name, INCR_FOLD_PREFIX, strlen(INCR_FOLD_PREFIX)) != 0) {
            found = kernel;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static cl_int launch_each_item(const struct incr_call *call, const struct incr_job *job,
                               const struct incr_view *views)
{
    const struct incr_loop *loop = job->loop;
    cl_kernel kernel = find_kernel(loop, program_of(call))->kernel;
    cl_int error = pass_values(loop, kernel, job->piece.first);
    for (int i = 0; !error && i < loop->array_count; i++)
        error = clSetKernelArg(kernel, (cl_uint)i, sizeof(cl_mem), &views[i].seen);
    return error ? error
                 : enqueue_exactly(call->queue, kernel, job->piece.count, loop->spec.columns);
}

static cl_int fold(const struct incr_call *call, const struct incr_loop *loop, int index,
                   const struct incr_view *view)
{
    const struct incr_loop_array *array = &loop->spec.arrays[index];
    if (loop->copies == 1)
        return CL_SUCCESS;
    char name[sizeof INCR_FOLD_PREFIX + CHAR_BIT * sizeof index];
    snprintf(name, sizeof name, INCR_FOLD_PREFIX "%d", index);
    cl_kernel kernel = incr_kernel(call, name);
    const size_t group = group_items(call->queue, kernel);
    const size_t items = group * (array->bytes / incr_element_bytes(array));
    cl_int error = clSetKernelArg(kernel, 0, sizeof(cl_mem), &view->seen);
    if (!error)
        error = clSetKernelArg(kernel, 1, sizeof(cl_mem), &view->seen);
    return error ? error
                 : clEnqueueNDRangeKernel(call->queue, kernel, 1, NULL, &items, &group, 0, NULL,
                                          NULL);
}

void incr_loop_run_opencl(struct incr_call *call)
{
    struct incr_call_state *state = (struct incr_call_state *)call;
    struct incr_job *job = (struct incr_job *)call->arg;
    const struct incr_loop *loop = job->loop;
    struct incr_view views[INCR_LOOP_MAX_ARRAYS] = {0};
    void *buffers[INCR_LOOP_MAX_ARRAYS] = {0};
    incr_data_enter(job, call->buffers, call->queue);
    for (int i = 0; i < loop->array_count; i++) {
        buffers[i] = &views[i].vector;
        if (!state->error)
            state->error = incr_view_open(&views[i], call, job, i);
    }
    if (state->error)
        return;

    state->codelet = &loop->as_launched;
    call->buffers = buffers;
    call->arg = loop->spec.arg;
    if (loop->spec.opencl)
        loop->spec.opencl(call, &job->piece);
    else
        state->error = launch_each_item(call, job, views);
    call->buffers = NULL;
    for (int i = 0; !state->error && i < loop->array_count; i++)
        state->error = incr_is_reduced(&loop->spec.arrays[i])
                           ? fold(call, loop, i, &views[i])
                           : incr_view_close(&views[i], call->queue, &loop->spec.arrays[i]);
    incr_data_leave(job, call->queue);
}

bool incr_loop_fits_kernel(const struct incr_loop *loop, const struct incr_call *call)
{
    const char *name = loop->spec.name;
    const struct incr_named_kernel *only = find_kernel(loop, program_of(call));
    if (!only) {
        incr_kit_message("%s: `source` must have just one kernel, or one with the loop's `name`, "
                         "or else the loop needs an `opencl` function",
                         name);
        return false;
    }
    const cl_uint count = parameter_count(only->kernel), plain = plain_parameter_count(loop);
    bool fits = (count == plain || count == plain + 1) && !pass_values(loop, only->kernel, 0);
    for (int i = 0; fits && i < loop->array_count; i++)
        fits = !clSetKernelArg(only->kernel, (cl_uint)i, sizeof(cl_mem), NULL);
    if (!fits)
        incr_kit_message("%s: kernel %s does not fit `arrays` and `arg_size`: it must take %d "
                         "pointers, then %zu bytes by value, then at most `ulong first`",
                         name, only->name, loop->array_count, loop->spec.arg_size);
    return fits;
}

void incr_loop_release_opencl(const struct incr_loop *loop)
{
    for (int d = 0; d < loop->device_count; d++)
        for (int i = 0; i < loop->array_count; i++) {
            if (loop->workers[d].scratch[i].memory)
                clReleaseMemObject(loop->workers[d].scratch[i].memory);
            loop->workers[d].scratch[i] = (struct incr_scratch){0};
        }
}
