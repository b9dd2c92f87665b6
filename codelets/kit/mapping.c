/* Standard OpenCL's way to pinned memory is to map a CL_MEM_ALLOC_HOST_PTR buffer. NVIDIA's
 * cl_nv_create_buffer pins pages where they are, ten times as fast. */
#include <starpu_incremental.h>

#include "codelets/kit/pinned.h"

#include <stdlib.h>

/* A driver may reserve as much of the card as it pins, and the tiles need room there too. */
static const double MAX_PINNED_SHARE_OF_DEVICE = 0.5;

struct incr_mapping {
    void *memory;
    cl_mem buffer;
    cl_command_queue queue; /* our own, so that the memory can outlive StarPU */
};

static cl_ulong device_size_bytes(int devid, cl_device_info property)
{
    cl_device_id device = NULL;
    cl_ulong size_bytes = 0;
    starpu_opencl_get_device(devid, &device);
    clGetDeviceInfo(device, property, sizeof size_bytes, &size_bytes, NULL);
    return size_bytes;
}

static bool is_cpu(int devid)
{
    cl_device_id device = NULL;
    cl_device_type type = 0;
    starpu_opencl_get_device(devid, &device);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    return type & CL_DEVICE_TYPE_CPU;
}

/* Memory is pinned through one device: the accelerator with most memory, else any. -1 if none. */
static int choose_device(void)
{
    const int count = (int)starpu_opencl_worker_get_count();
    int best = -1;
    cl_ulong best_bytes = 0;
    for (int i = 0; i < count; i++) {
        const int worker = starpu_worker_get_by_type(STARPU_OPENCL_WORKER, i);
        const int devid = starpu_worker_get_devid(worker);
        const cl_ulong bytes =
            is_cpu(devid) ? 0 : device_size_bytes(devid, CL_DEVICE_GLOBAL_MEM_SIZE);
        if (best < 0 || bytes > best_bytes) {
            best = devid;
            best_bytes = bytes;
        }
    }
    return best;
}

static bool has_room(int devid, size_t size_bytes, size_t pinned_bytes)
{
    const double device_bytes = (double)device_size_bytes(devid, CL_DEVICE_GLOBAL_MEM_SIZE);
    return size_bytes <= device_size_bytes(devid, CL_DEVICE_MAX_MEM_ALLOC_SIZE) &&
           (double)(size_bytes + pinned_bytes) <= MAX_PINNED_SHARE_OF_DEVICE * device_bytes;
}

void incr_opencl_unmap(struct incr_mapping *mapping)
{
    if (mapping->memory) {
        clEnqueueUnmapMemObject(mapping->queue, mapping->buffer, mapping->memory, 0, NULL, NULL);
        clFinish(mapping->queue);
    }
    if (mapping->buffer)
        clReleaseMemObject(mapping->buffer);
    if (mapping->queue)
        clReleaseCommandQueue(mapping->queue);
    free(mapping);
}

static struct incr_mapping *map(int devid, size_t size_bytes)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    starpu_opencl_get_context(devid, &context);
    starpu_opencl_get_device(devid, &device);
    struct incr_mapping *mapping = calloc(1, sizeof *mapping);
    if (!mapping)
        return NULL;
    mapping->queue = clCreateCommandQueue(context, device, 0, NULL);
    mapping->buffer =
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL, NULL);
    /* Invalidating spares the driver from first copying the buffer's contents from the device. */
    if (mapping->queue && mapping->buffer)
        mapping->memory =
            clEnqueueMapBuffer(mapping->queue, mapping->buffer, CL_TRUE,
                               CL_MAP_WRITE_INVALIDATE_REGION, 0, size_bytes, 0, NULL, NULL, NULL);
    if (mapping->memory)
        return mapping;
    incr_opencl_unmap(mapping);
    return NULL;
}

struct incr_mapping *incr_opencl_pin(void *memory, size_t size_bytes)
{
    typedef cl_mem creator(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags,
                           size_t bytes, void *host, cl_int *error);
    const cl_bitfield pinned_nv = 1 << 1;
    const int devid = choose_device();
    if (devid < 0)
        return NULL;
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_platform_id platform = NULL;
    starpu_opencl_get_context(devid, &context);
    starpu_opencl_get_device(devid, &device);
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void *)&platform, NULL);
    creator *create =
        (creator *)clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV");
    struct incr_mapping *mapping = create ? calloc(1, sizeof *mapping) : NULL;
    if (mapping && (mapping->buffer =
                        create(context, CL_MEM_USE_HOST_PTR, pinned_nv, size_bytes, memory, NULL)))
        return mapping;
    free(mapping);
    return NULL;
}

struct incr_mapping *incr_opencl_map(size_t size_bytes, size_t pinned_bytes, void **memory)
{
    const int devid = choose_device();
    if (devid < 0 || !has_room(devid, size_bytes, pinned_bytes))
        return NULL;
    struct incr_mapping *mapping = map(devid, size_bytes);
    if (mapping)
        *memory = mapping->memory;
    return mapping;
}
