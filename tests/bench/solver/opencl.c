#include "tests/bench/solver/direct.h"

enum {
    GROUP = 128,
    COPIES = 1 << 14
};

static const char reductions[] = {
#include "codelets/kit/loop/reduce.cl.inc"
};

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernels[STEPS], fold;
static cl_mem arrays[ARRAYS], halo_of_p, copies, sum;

static void check(cl_int error)
{
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}

static cl_kernel find_kernel(cl_program program, const char *name)
{
    cl_int error = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    check(error);
    return kernel;
}

static void prepare(const struct problem *problem)
{
    const int devid = starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0));
    starpu_opencl_get_context(devid, &context);
    starpu_opencl_get_queue(devid, &queue);
    const char *sources[] = {reductions, "INCR_DEFINE_FOLD(fold, double, INCR_OF_sum, 0)\n",
                             problem->source};
    char options[GROUP];
    snprintf(options, sizeof options, "-DINCR_COPIES=%d -DINCR_COPY_LENGTH=1 -DINCR_FOLDERS=%d",
             COPIES, GROUP);
    cl_int error = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context, 3, sources, NULL, &error);
    check(error ? error : clBuildProgram(program, 0, NULL, options, NULL, NULL));
    kernels[MULTIPLY] = find_kernel(program, "multiply");
    kernels[ADVANCE] = find_kernel(program, "advance");
    kernels[TURN] = find_kernel(program, "turn");
    fold = find_kernel(program, "fold");
}

static cl_mem allocate(size_t bytes)
{
    cl_int error = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    check(error);
    return memory;
}

static void clear(cl_mem memory, size_t bytes)
{
    check(
        clEnqueueFillBuffer(queue, memory, &(double){0}, sizeof(double), 0, bytes, 0, NULL, NULL));
}

static void open_device(const struct problem *problem)
{
    const cl_buffer_region inner = {(size_t)problem->band * sizeof(double), problem->bytes[P]};
    halo_of_p = allocate(inner.origin + inner.size);
    for (int i = 0; i < ARRAYS; i++) {
        arrays[i] =
            i == P ? clCreateSubBuffer(halo_of_p, 0, CL_BUFFER_CREATE_TYPE_REGION, &inner, NULL)
                   : allocate(problem->bytes[i]);
        if (i != Q)
            check(clEnqueueWriteBuffer(queue, arrays[i], CL_FALSE, 0, problem->bytes[i],
                                       problem->arrays[i], 0, NULL, NULL));
    }
    copies = allocate(COPIES * sizeof(double));
    sum = allocate(sizeof(double));
    clear(copies, COPIES * sizeof(double));
}

static double run(const struct problem *problem, enum step step, const void *arg)
{
    const size_t group = GROUP;
    cl_kernel kernel = kernels[step];
    cl_uint count = 0;
    for (int i = 0; i < OPERANDS[step].count; i++) {
        const int array = OPERANDS[step].of[i];
        check(clSetKernelArg(kernel, count++, sizeof(cl_mem),
                             step == MULTIPLY && array == P ? &halo_of_p : &arrays[array]));
    }
    if (step != TURN) {
        check(clSetKernelArg(kernel, count++, sizeof(cl_mem), &copies));
        clear(sum, sizeof(double));
    }
    check(clSetKernelArg(kernel, count++, sizeof(double), arg));
    if (step == MULTIPLY)
        check(clSetKernelArg(kernel, count, sizeof(cl_ulong), &(cl_ulong){0}));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &problem->rows, &group, 0, NULL, NULL));
    double total = 0;
    if (step == TURN)
        return total;
    check(clSetKernelArg(fold, 0, sizeof(cl_mem), &copies));
    check(clSetKernelArg(fold, 1, sizeof(cl_mem), &sum));
    check(clEnqueueNDRangeKernel(queue, fold, 1, NULL, &group, &group, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, sum, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
    return total;
}

static void close_device(const struct problem *problem)
{
    check(clEnqueueReadBuffer(queue, arrays[X], CL_TRUE, 0, problem->bytes[X], problem->arrays[X],
                              0, NULL, NULL));
    for (int i = 0; i < ARRAYS; i++)
        clReleaseMemObject(arrays[i]);
    clReleaseMemObject(halo_of_p);
    clReleaseMemObject(copies);
    clReleaseMemObject(sum);
}

const struct backend opencl_backend = {prepare, open_device, run, close_device};
