/* Pinned main memory. OpenCL's only way to it is to map a CL_MEM_ALLOC_HOST_PTR buffer. */
#include <starpu_incremental.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    CACHE_LINE_BYTES = 64,
    HUGE_PAGE_BYTES = 2 << 20
};

/* A driver may reserve as much of the card as it pins, and the tiles need room there too. */
static const double MAX_PINNED_SHARE_OF_DEVICE = 0.5;

struct pinned_block {
    struct pinned_block *next;
    void *memory;
    size_t size_bytes;
    cl_mem buffer;
    cl_command_queue queue; /* our own, so that the block can outlive StarPU */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pinned_block *blocks; /* under lock */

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
    const int count = starpu_is_initialized() ? (int)starpu_opencl_worker_get_count() : 0;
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

static bool has_room(int devid, size_t size_bytes)
{
    double total_bytes = (double)size_bytes;
    for (const struct pinned_block *block = blocks; block; block = block->next)
        total_bytes += (double)block->size_bytes;
    const double device_bytes = (double)device_size_bytes(devid, CL_DEVICE_GLOBAL_MEM_SIZE);
    return size_bytes <= device_size_bytes(devid, CL_DEVICE_MAX_MEM_ALLOC_SIZE) &&
           total_bytes <= MAX_PINNED_SHARE_OF_DEVICE * device_bytes;
}

static void release_block(struct pinned_block *block)
{
    if (block->memory) {
        clEnqueueUnmapMemObject(block->queue, block->buffer, block->memory, 0, NULL, NULL);
        clFinish(block->queue);
    }
    if (block->buffer)
        clReleaseMemObject(block->buffer);
    if (block->queue)
        clReleaseCommandQueue(block->queue);
    free(block);
}

static struct pinned_block *map_block(int devid, size_t size_bytes)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    starpu_opencl_get_context(devid, &context);
    starpu_opencl_get_device(devid, &device);
    struct pinned_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    block->size_bytes = size_bytes;
    block->queue = clCreateCommandQueue(context, device, 0, NULL);
    block->buffer =
        clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL, NULL);
    /* Invalidating spares the driver from first copying the buffer's contents from the device. */
    if (block->queue && block->buffer)
        block->memory =
            clEnqueueMapBuffer(block->queue, block->buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION,
                               0, size_bytes, 0, NULL, NULL, NULL);
    if (block->memory)
        return block;
    release_block(block);
    return NULL;
}

static void *allocate_pinned(size_t size_bytes)
{
    const int devid = choose_device();
    if (devid < 0 || size_bytes == 0)
        return NULL;
    pthread_mutex_lock(&lock);
    struct pinned_block *block = has_room(devid, size_bytes) ? map_block(devid, size_bytes) : NULL;
    if (block) {
        block->next = blocks;
        blocks = block;
    }
    pthread_mutex_unlock(&lock);
    return block ? block->memory : NULL;
}

static void *allocate_ordinary(size_t size_bytes)
{
    const bool is_large = size_bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES,
                       size_bytes ? size_bytes : 1) != 0)
        return NULL;
    if (is_large)
        madvise(memory, size_bytes, MADV_HUGEPAGE);
    return memory;
}

void *incr_pinned_alloc(size_t size_bytes)
{
    void *memory = allocate_pinned(size_bytes);
    return memory ? memory : allocate_ordinary(size_bytes);
}

void incr_pinned_free(void *memory)
{
    pthread_mutex_lock(&lock);
    struct pinned_block **link = &blocks;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    struct pinned_block *block = *link;
    if (block)
        *link = block->next;
    pthread_mutex_unlock(&lock);

    if (block)
        release_block(block);
    else
        free(memory);
}
