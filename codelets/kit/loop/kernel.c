#include "codelets/kit/loop/kernel.h"

#include "codelets/kit/launch.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <stdlib.h>

/* A warm-up has no argument of ours, but runs on the thread that is making the loop. */
static _Thread_local struct {
    const struct incr_loop *loop;
    bool is_wrong;
} making;

static void run_on_core(void *buffers[], void *arg)
{
    struct incr_job *job = arg;
    (void)buffers;
    incr_reduce_start(job, false);
    job->loop->spec.cpu(&job->piece);
}

static size_t work_items_of(struct starpu_task *task, unsigned implementation)
{
    const struct incr_piece *piece = &((const struct incr_job *)task->cl_arg)->piece;
    (void)implementation;
    return piece->count * (piece->columns ? piece->columns : 1);
}

static double no_cost(struct starpu_task *task, unsigned implementation)
{
    (void)task, (void)implementation;
    return 0;
}

/* It tells reports a piece's size, and predicts nothing: sizes hardly recur, so a history would
 * only grow. */
static struct starpu_perfmodel size_model = {
    .type = STARPU_COMMON, .cost_function = no_cost, .size_base = work_items_of};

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

/* The kernel has no test for the end of its range, so whole groups are followed by a launch for
 * the rest. Some drivers compile again for each size of group, so only two are ever used. */
static cl_int enqueue_exactly(cl_command_queue queue, cl_kernel kernel, size_t items,
                              size_t columns)
{
    const cl_uint dimensions = columns ? 2 : 1;
    const size_t width = columns ? columns : items, group = group_items(queue, kernel);
    const size_t rest = width % group;
    cl_int error = CL_SUCCESS;
    if (width > rest)
        error =
            clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, (size_t[]){width - rest, items},
                                   (size_t[]){group, 1}, 0, NULL, NULL);
    if (!error && rest > 0)
        error = clEnqueueNDRangeKernel(queue, kernel, dimensions, (size_t[]){width - rest, 0},
                                       (size_t[]){rest, items}, (size_t[]){columns ? rest : 1, 1},
                                       0, NULL, NULL);
    return error;
}

static cl_int launch_each_item(const struct incr_call *call, const struct incr_job *job)
{
    const struct incr_loop *loop = job->loop;
    cl_kernel kernel = program_of(call)->kernels[0].kernel;
    cl_int error = pass_values(loop, kernel, job->piece.first);
    for (int i = 0; !error && i < loop->array_count; i++) {
        cl_mem memory = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(call->buffers[i]);
        error = clSetKernelArg(kernel, (cl_uint)i, sizeof(cl_mem), &memory);
    }
    return error ? error
                 : enqueue_exactly(call->queue, kernel, job->piece.count, loop->spec.columns);
}

static void run_on_device(struct incr_call *call)
{
    const struct incr_job *job = call->arg;
    call->arg = job->loop->spec.arg;
    if (job->loop->spec.opencl)
        job->loop->spec.opencl(call, &job->piece);
    else
        ((struct incr_call_state *)call)->error = launch_each_item(call, job);
}

static bool fits_kernel(const struct incr_loop *loop, const struct incr_program *program)
{
    const char *name = loop->spec.name;
    if (program->kernel_count != 1) {
        incr_kit_message("%s: `source` has %zu kernels, so it needs an `opencl` function", name,
                         program->kernel_count);
        return false;
    }
    const struct incr_named_kernel *only = &program->kernels[0];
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

static void warm_up(struct incr_call *call)
{
    const struct incr_loop_spec *spec = &making.loop->spec;
    if (!spec->opencl && !making.is_wrong)
        making.is_wrong = !fits_kernel(making.loop, program_of(call));
    if (spec->warm_up)
        spec->warm_up(call);
}

static enum starpu_data_access_mode mode_of(const struct incr_loop_array *array)
{
    if (incr_is_reduced(array))
        return STARPU_RW;
    if (!(array->flags & INCR_WRITE))
        return STARPU_R;
    return array->flags & INCR_READ ? STARPU_RW : STARPU_W;
}

int incr_loop_make_codelets(struct incr_loop *loop)
{
    const struct incr_loop_spec *spec = &loop->spec;
    char *source = spec->source ? incr_reduce_prepare_source(loop) : NULL;
    if (spec->source && !source)
        return -ENOMEM;
    struct incr_codelet_spec codelet = {
        .name = spec->name,
        .cpu = spec->cpu ? run_on_core : NULL,
        .source = source,
        .build_options = spec->build_options,
        .arg_size = spec->arg_size,
        .needs_fp64 = spec->needs_fp64,
        .opencl = spec->source || spec->opencl ? run_on_device : NULL,
        .warm_up = warm_up,
    };
    for (int i = 0; i < loop->array_count; i++)
        codelet.modes[i] = mode_of(&spec->arrays[i]);
    making.loop = loop;
    making.is_wrong = false;
    const int status = incr_codelet_create(&codelet, &loop->device_codelet);
    free(source);
    if (status != 0)
        return status;

    loop->device_codelet->model = &size_model;
    loop->spec.name = loop->device_codelet->name;
    /* A core works on the user's memory in place, so its tasks need no handles. With the same
     * name and functions, the two codelets are one in the policy's report. */
    starpu_codelet_init(&loop->core_codelet);
    loop->core_codelet.name = loop->spec.name;
    loop->core_codelet.model = &size_model;
    loop->core_codelet.where = loop->device_codelet->where;
    loop->core_codelet.cpu_funcs[0] = loop->device_codelet->cpu_funcs[0];
    loop->core_codelet.opencl_funcs[0] = loop->device_codelet->opencl_funcs[0];
    return making.is_wrong ? -EINVAL : 0;
}
