#include "tests/programs/random/run.h"

static const char arithmetic_source[] = {
#include "tests/programs/random/arithmetic.h.inc"
};
static const char kernel_source[] = {
#include "tests/programs/random/kernel.cl.inc"
};

/* By worker. Each is used by that worker's thread while tasks run, and by the program's between. */
static struct device {
    cl_kernel kernel;
    cl_command_queue queue;
    cl_mem digests;
} devices[STARPU_NMAXWORKERS];

static const unsigned no_digests[MAX_STEPS];

static void start(struct device *device, int id)
{
    cl_context context;
    starpu_opencl_get_context(id, &context);
    starpu_opencl_get_queue(id, &device->queue);
    const char *sources[] = {arithmetic_source, kernel_source};
    cl_program program = clCreateProgramWithSource(context, 2, sources, NULL, NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS);
    device->kernel = clCreateKernel(program, "run_step", NULL);
    device->digests =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof no_digests, (void *)no_digests, NULL);
    REQUIRE(device->kernel && device->digests);
    clReleaseProgram(program);
}

void devices_start(void)
{
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        if (starpu_worker_get_type(worker) == STARPU_OPENCL_WORKER)
            start(&devices[worker], starpu_worker_get_devid(worker));
}

void devices_stop(void)
{
    for (struct device *device = devices; device < devices + STARPU_NMAXWORKERS; device++)
        if (device->kernel) {
            clReleaseKernel(device->kernel);
            clReleaseMemObject(device->digests);
            *device = (struct device){0};
        }
}

static void set_argument(const struct device *device, cl_uint index, size_t bytes,
                         const void *value)
{
    REQUIRE(clSetKernelArg(device->kernel, index, bytes, value) == CL_SUCCESS);
}

void device_enqueue(int step, unsigned count, void *buffers[], const struct view views[])
{
    const struct device *device = &devices[starpu_worker_get_id_check()];
    for (unsigned k = 0; k < MAX_OPERANDS; k++) {
        const unsigned used = k < count ? k : 0;
        cl_mem memory = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[used]);
        const cl_uint4 shape = {{STARPU_VECTOR_GET_OFFSET(buffers[used]) / sizeof(unsigned),
                                 views[used].length, views[used].effect}};
        set_argument(device, 2 * k, sizeof(cl_mem), &memory);
        set_argument(device, 2 * k + 1, sizeof shape, &shape);
    }
    set_argument(device, 2 * MAX_OPERANDS, sizeof count, &count);
    set_argument(device, 2 * MAX_OPERANDS + 1, sizeof step, &step);
    set_argument(device, 2 * MAX_OPERANDS + 2, sizeof(cl_mem), &device->digests);
    const size_t one = 1;
    REQUIRE(clEnqueueNDRangeKernel(device->queue, device->kernel, 1, NULL, &one, &one, 0, NULL,
                                   NULL) == CL_SUCCESS);
}

void device_finish(void)
{
    REQUIRE(clFinish(devices[starpu_worker_get_id_check()].queue) == CL_SUCCESS);
}

void devices_collect(unsigned digests[MAX_STEPS])
{
    for (const struct device *device = devices; device < devices + STARPU_NMAXWORKERS; device++) {
        if (!device->kernel)
            continue;
        unsigned recorded[MAX_STEPS];
        REQUIRE(clEnqueueReadBuffer(device->queue, device->digests, CL_TRUE, 0, sizeof recorded,
                                    recorded, 0, NULL, NULL) == CL_SUCCESS);
        REQUIRE(clEnqueueWriteBuffer(device->queue, device->digests, CL_TRUE, 0, sizeof no_digests,
                                     no_digests, 0, NULL, NULL) == CL_SUCCESS);
        for (int i = 0; i < MAX_STEPS; i++)
            digests[i] += recorded[i];
    }
}
