/* A grid's launches on an OpenCL device. */
#include "codelets/grid/device.h"

#ifdef STARPU_USE_OPENCL

enum {
    /* Wide, for whole lines of memory, and two rows high, which share most of what they read. */
    STENCIL_GROUP_WIDTH = 128,
    STENCIL_GROUP_HEIGHT = 2
};

/* A kernel whose arguments are being set, one after another. */
struct launch {
    const struct incr_turn *turn;
    cl_kernel kernel;
    cl_uint argument_count;
    cl_int error; /* the first */
};

static struct launch begin_launch(const struct incr_turn *turn, const char *name)
{
    cl_kernel kernel = incr_kernel(turn->opencl, name);
    return (struct launch){turn, kernel, 0, kernel ? CL_SUCCESS : CL_INVALID_KERNEL_NAME};
}

static void pass(struct launch *launch, const void *value, size_t size_bytes)
{
    if (!launch->error)
        launch->error = clSetKernelArg(launch->kernel, launch->argument_count++, size_bytes, value);
}

/* A negative `buffer` is a null pointer. */
static void pass_buffer(struct launch *launch, int buffer)
{
    void **buffers = launch->turn->buffers;
    cl_mem memory =
        buffers && buffer >= 0 ? (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[buffer]) : NULL;
    pass(launch, &memory, sizeof(cl_mem));
}

static cl_int fit_groups(cl_command_queue queue, cl_kernel kernel, size_t *local)
{
    cl_device_id device = NULL;
    size_t most = 0;
    cl_int error =
        clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    if (!error)
        error = clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                         &most, NULL);
    while (!error && local[0] * local[1] > most)
        local[local[1] > 1 ? 1 : 0] /= 2;
    return error;
}

/* Work-groups shrink to what the device allows. */
static const char *end_launch(const struct launch *launch, struct incr_range range)
{
    cl_command_queue queue = launch->turn->opencl->queue;
    cl_int error = launch->error ? launch->error : fit_groups(queue, launch->kernel, range.local);
    for (int axis = 0; !error && axis < INCR_AXES; axis++) {
        const size_t group = range.local[axis];
        range.global[axis] = (range.global[axis] + group - 1) / group * group;
    }
    if (!error)
        error = clEnqueueNDRangeKernel(queue, launch->kernel, INCR_AXES, NULL, range.global,
                                       range.local, 0, NULL, NULL);
    return error ? starpu_opencl_error_string(error) : NULL;
}

static const char *copy(const struct incr_turn *turn, const struct incr_copies *copies)
{
    static const struct incr_buffer_copy none = {.from = -1, .to = -1};
    struct launch launch = begin_launch(turn, "incr_grid_copy");
    uint32_t groups = 1;
    for (int i = 0; i < INCR_COPIES_PER_LAUNCH; i++) {
        const struct incr_buffer_copy *one = i < copies->count ? &copies->list[i] : &none;
        const struct incr_shape shape = incr_shape_of(&one->cells);
        pass_buffer(&launch, one->from);
        pass_buffer(&launch, one->to);
        pass(&launch, &shape, sizeof shape);
        groups = incr_groups_for(&shape, groups);
    }
    return end_launch(&launch, (struct incr_range){{groups * INCR_GROUP_ITEMS, copies->count, 1},
                                                   {INCR_GROUP_ITEMS, 1, 1}});
}

static const char *stencil(const struct incr_turn *turn, const struct incr_grid_box *box,
                           const void *arg)
{
    const struct incr_grid *grid = turn->grid;
    struct launch launch = begin_launch(turn, "stencil");
    for (int buffer = 0; buffer < grid->fields.buffer_count; buffer++)
        pass_buffer(&launch, buffer);
    pass(&launch, box, sizeof *box);
    if (grid->arg_size > 0)
        pass(&launch, arg, grid->arg_size);
    struct incr_range range = {{1, 1, 1}, {STENCIL_GROUP_WIDTH, STENCIL_GROUP_HEIGHT, 1}};
    for (int axis = 0; axis < INCR_AXES; axis++)
        range.global[axis] = STARPU_MAX((size_t)box->count[axis], (size_t)1);
    range.global[1] = (range.global[1] - 1) / grid->rows_per_item + 1;
    return end_launch(&launch, range);
}

static const char *query(const struct incr_turn *turn, const struct incr_grid_box *box,
                         const struct incr_formula *formula, int reduction, size_t groups)
{
    struct launch launch = begin_launch(turn, "query");
    pass_buffer(&launch, INCR_BUFFER_ANSWERS);
    for (int i = 0; i < INCR_FORMULA_OPERANDS; i++)
        pass_buffer(&launch, i < formula->operand_count ? INCR_BUFFER_OPERANDS + i : -1);
    pass(&launch, &formula->code, sizeof formula->code);
    pass(&launch, box, sizeof *box);
    pass(&launch, &(cl_int){reduction}, sizeof(cl_int));
    return end_launch(&launch, (struct incr_range){{1, groups, 1}, {INCR_GROUP_ITEMS, 1, 1}});
}

const struct incr_device_kind incr_grid_opencl = {copy, stencil, query};

#else

const struct incr_device_kind incr_grid_opencl = {0};

#endif
