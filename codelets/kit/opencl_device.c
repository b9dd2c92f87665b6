/* device.h on OpenCL. */
#include "codelets/kit/device.h"

static void check(cl_int error)
{
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}

static struct incr_device_facts describe(int worker)
{
    cl_device_id device = NULL;
    cl_device_type type = 0;
    cl_uint units = 1;
    cl_ulong bytes = 0;
    starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof bytes, &bytes, NULL);
    return (struct incr_device_facts){type & CL_DEVICE_TYPE_GPU, units, (double)bytes};
}

/* Threads may share a queue, so StarPU's serves them all. */
static struct incr_queue open_queue(int devid)
{
    cl_command_queue handle = NULL;
    starpu_opencl_get_queue(devid, &handle);
    return (struct incr_queue){&incr_opencl_driver, devid, handle, devid};
}

static struct incr_queue task_queue(void)
{
    return open_queue(starpu_worker_get_devid(starpu_worker_get_id()));
}

static void close_queue(const struct incr_queue *queue)
{
    check(clFinish(queue->handle));
}

static uintptr_t allocate(const struct incr_queue *queue, size_t size_bytes)
{
    cl_context context = NULL;
    cl_int error = CL_SUCCESS;
    starpu_opencl_get_context(queue->devid, &context);
    cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, size_bytes, NULL, &error);
    check(error);
    return (uintptr_t)memory;
}

static void release(const struct incr_queue *queue, uintptr_t memory)
{
    (void)queue;
    check(clReleaseMemObject((cl_mem)memory));
}

static void copy_rows(const struct incr_queue *queue, struct incr_rows from, struct incr_rows to,
                      size_t row_bytes, size_t row_count)
{
    if (row_count == 1) {
        check(clEnqueueCopyBuffer(queue->handle, (cl_mem)from.memory, (cl_mem)to.memory,
                                  from.offset_bytes, to.offset_bytes, row_bytes, 0, NULL, NULL));
        return;
    }
    /* Drivers check each coordinate against its pitch, so an offset cannot all go in the first. */
    const size_t source[] = {from.offset_bytes % from.pitch_bytes,
                             from.offset_bytes / from.pitch_bytes, 0};
    const size_t target[] = {to.offset_bytes % to.pitch_bytes, to.offset_bytes / to.pitch_bytes, 0};
    check(clEnqueueCopyBufferRect(queue->handle, (cl_mem)from.memory, (cl_mem)to.memory, source,
                                  target, (size_t[]){row_bytes, row_count, 1}, from.pitch_bytes, 0,
                                  to.pitch_bytes, 0, 0, NULL, NULL));
}

static void copy_in(const struct incr_queue *queue, uintptr_t memory, size_t offset_bytes,
                    const void *from, size_t size_bytes)
{
    check(clEnqueueWriteBuffer(queue->handle, (cl_mem)memory, CL_FALSE, offset_bytes, size_bytes,
                               from, 0, NULL, NULL));
}

static void copy_home(const struct incr_queue *queue, uintptr_t memory, size_t offset_bytes,
                      void *to, size_t size_bytes)
{
    check(clEnqueueReadBuffer(queue->handle, (cl_mem)memory, CL_FALSE, offset_bytes, size_bytes, to,
                              0, NULL, NULL));
}

/* A buffer lasts until the commands that use it have ended. */
static void settle(const struct incr_queue *queue)
{
    (void)queue;
}

const struct incr_driver incr_opencl_driver = {.describe = describe,
                                               .task_queue = task_queue,
                                               .open = open_queue,
                                               .close = close_queue,
                                               .allocate = allocate,
                                               .release = release,
                                               .copy_rows = copy_rows,
                                               .copy_in = copy_in,
                                               .copy_home = copy_home,
                                               .settle = settle};
