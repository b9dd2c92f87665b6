/* Prints, as JSON, how fast the first OpenCL GPU copies within its own memory. Bytes read and bytes
 * written both count. It takes the better of the driver's copy and a kernel's. */
#include "apps/common/clock.h"
#include "apps/common/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    MAX_PLATFORMS = 16,
    ROUNDS = 3,
    COPIES_PER_ROUND = 20,
    ITEM_BYTES = 16
};
/* Far beyond any cache. */
static const cl_ulong BUFFER_BYTES = 1 << 30;

static const char *source = "__kernel void copy(__global const uint4 *from, __global uint4 *to)"
                            "{ to[get_global_id(0)] = from[get_global_id(0)]; }";

struct copier {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffers[2];
    size_t size_bytes;
};

static void require(cl_int error)
{
    if (error)
        incr_fail("OpenCL error %d", error);
}

static cl_device_id find_gpu(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    incr_fail("no OpenCL GPU");
}

static struct copier prepare(cl_device_id device)
{
    cl_int error = CL_SUCCESS;
    cl_ulong most_bytes = 0;
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most_bytes, &most_bytes, NULL);
    struct copier copier = {.size_bytes = BUFFER_BYTES};
    while (copier.size_bytes > most_bytes)
        copier.size_bytes /= 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    require(error);
    copier.queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    copier.kernel = clCreateKernel(program, "copy", NULL);
    for (cl_uint i = 0; i < 2; i++) {
        copier.buffers[i] =
            clCreateBuffer(context, CL_MEM_READ_WRITE, copier.size_bytes, NULL, NULL);
        require(clEnqueueFillBuffer(copier.queue, copier.buffers[i], "data", 4, 0,
                                    copier.size_bytes, 0, NULL, NULL));
        require(clSetKernelArg(copier.kernel, i, sizeof(cl_mem), &copier.buffers[i]));
    }
    return copier;
}

static double bytes_per_s(const struct copier *copier, bool by_kernel)
{
    const size_t items = copier->size_bytes / ITEM_BYTES;
    const double start_s = incr_now_s();
    for (int i = 0; i < COPIES_PER_ROUND; i++)
        require(by_kernel
                    ? clEnqueueNDRangeKernel(copier->queue, copier->kernel, 1, NULL, &items, NULL,
                                             0, NULL, NULL)
                    : clEnqueueCopyBuffer(copier->queue, copier->buffers[0], copier->buffers[1], 0,
                                          0, copier->size_bytes, 0, NULL, NULL));
    require(clFinish(copier->queue));
    return 2.0 * COPIES_PER_ROUND * (double)copier->size_bytes / (incr_now_s() - start_s);
}

int main(void)
{
    const struct copier copier = prepare(find_gpu());
    double best = 0;
    for (int round = 0; round < 2 * ROUNDS; round++)
        best = fmax(best, bytes_per_s(&copier, round % 2));
    printf("{\"gb_per_s\": %.1f}\n", best / 1e9);
    return 0;
}
