/* The kit on StarPU's CUDA workers. */
#include "codelets/kit/codelet.h"
#include "codelets/kit/message.h"
#include "codelets/kit/pinned.h"

#include <pthread.h>

#ifdef STARPU_USE_CUDA

struct warm_up {
    void (*function)(cudaStream_t stream);
    int devid;
    cudaError_t error;
};

/* StarPU leaves errors behind that it has dealt with, such as a full memory. */
static void forget_error(void)
{
    (void)cudaGetLastError();
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        STARPU_CUDA_REPORT_ERROR(error);
}

static struct incr_device_facts describe(int worker)
{
    const struct cudaDeviceProp *card = starpu_cuda_get_device_properties((unsigned)worker);
    return (struct incr_device_facts){true, card->multiProcessorCount,
                                      (double)card->totalGlobalMem};
}

static struct incr_queue task_queue(void)
{
    const int devid = starpu_worker_get_devid(starpu_worker_get_id());
    return (struct incr_queue){&incr_cuda_driver, devid, starpu_cuda_get_local_stream(), devid};
}

static struct incr_queue open_queue(int devid)
{
    struct incr_queue queue = {&incr_cuda_driver, devid, cudaStreamPerThread, devid};
    check(cudaGetDevice(&queue.outer_devid));
    if (queue.outer_devid != devid)
        check(cudaSetDevice(devid));
    return queue;
}

static void close_queue(const struct incr_queue *queue)
{
    check(cudaStreamSynchronize(queue->handle));
    if (queue->outer_devid != queue->devid)
        check(cudaSetDevice(queue->outer_devid));
}

static uintptr_t allocate(const struct incr_queue *queue, size_t size_bytes)
{
    void *memory = NULL;
    check(cudaMallocAsync(&memory, size_bytes, queue->handle));
    return (uintptr_t)memory;
}

static void release(const struct incr_queue *queue, uintptr_t memory)
{
    check(cudaFreeAsync((void *)memory, queue->handle));
}

static void copy_rows(const struct incr_queue *queue, struct incr_rows from, struct incr_rows to,
                      size_t row_bytes, size_t row_count)
{
    void *target = (char *)to.memory + to.offset_bytes;
    const void *source = (const char *)from.memory + from.offset_bytes;
    check(row_count == 1
              ? cudaMemcpyAsync(target, source, row_bytes, cudaMemcpyDeviceToDevice, queue->handle)
              : cudaMemcpy2DAsync(target, to.pitch_bytes, source, from.pitch_bytes, row_bytes,
                                  row_count, cudaMemcpyDeviceToDevice, queue->handle));
}

static void copy_in(const struct incr_queue *queue, uintptr_t memory, size_t offset_bytes,
                    const void *from, size_t size_bytes)
{
    check(cudaMemcpyAsync((char *)memory + offset_bytes, from, size_bytes, cudaMemcpyHostToDevice,
                          queue->handle));
}

static void copy_home(const struct incr_queue *queue, uintptr_t memory, size_t offset_bytes,
                      void *to, size_t size_bytes)
{
    check(cudaMemcpyAsync(to, (const char *)memory + offset_bytes, size_bytes,
                          cudaMemcpyDeviceToHost, queue->handle));
}

static void settle(const struct incr_queue *queue)
{
    (void)queue;
    check(cudaDeviceSynchronize());
}

const struct incr_driver incr_cuda_driver = {.describe = describe,
                                             .task_queue = task_queue,
                                             .open = open_queue,
                                             .close = close_queue,
                                             .allocate = allocate,
                                             .release = release,
                                             .copy_rows = copy_rows,
                                             .copy_in = copy_in,
                                             .copy_home = copy_home,
                                             .settle = settle};

void incr_cuda_run(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                   void *buffers[], void *arg)
{
    forget_error();
    kit->cuda(buffers, arg, queue->handle);
    /* A launch returns nothing: its failure is the thread's last error. */
    const cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess)
        incr_kit_message("%s failed in CUDA: %s", kit->codelet.name, cudaGetErrorString(error));
    check(error);
}

/* Runs on a thread of its own, so that the program's thread keeps its current device. It is no
 * task, since the workers may be paused or busy. */
static void *warm_up_device(void *arg)
{
    struct warm_up *job = arg;
    cudaStream_t stream = NULL;
    if (cudaSetDevice(job->devid) == cudaSuccess &&
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess) {
        job->function(stream);
        cudaStreamSynchronize(stream);
        cudaStreamDestroy(stream);
    }
    job->error = cudaGetLastError();
    return NULL;
}

static bool warms_up(const struct incr_codelet_spec *spec)
{
    bool is_warm[STARPU_MAXCUDADEVS] = {0};
    for (int i = 0; i < (int)starpu_cuda_worker_get_count(); i++) {
        const int devid = starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_CUDA_WORKER, i));
        if (is_warm[devid])
            continue;
        struct warm_up job = {spec->cuda_warm_up, devid, cudaErrorOperatingSystem};
        pthread_t thread;
        if (pthread_create(&thread, NULL, warm_up_device, &job) == 0)
            pthread_join(thread, NULL);
        if (job.error != cudaSuccess) {
            incr_kit_message("%s runs without CUDA: its warm-up failed on device %d: %s",
                             spec->name, devid, cudaGetErrorString(job.error));
            return false;
        }
        is_warm[devid] = true;
    }
    return true;
}

void incr_cuda_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    if (starpu_cuda_worker_get_count() == 0 || (spec->cuda_warm_up && !warms_up(spec)))
        return;
    kit->cuda = spec->cuda;
    kit->codelet.where |= STARPU_CUDA;
    for (int i = 0; i < (int)starpu_cuda_worker_get_count(); i++) {
        const int worker = starpu_worker_get_by_type(STARPU_CUDA_WORKER, i);
        kit->buffer_bytes[worker] = describe(worker).buffer_bytes;
    }
}

bool incr_cuda_pin(void *memory, size_t size_bytes)
{
    if (cudaHostRegister(memory, size_bytes, cudaHostRegisterPortable) == cudaSuccess)
        return true;
    forget_error();
    return false;
}

void incr_cuda_unpin(void *memory)
{
    if (cudaHostUnregister(memory) != cudaSuccess)
        forget_error();
}

#else

const struct incr_driver incr_cuda_driver = {0};

void incr_cuda_run(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                   void *buffers[], void *arg)
{
    (void)kit, (void)queue, (void)buffers, (void)arg;
}

void incr_cuda_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    (void)kit, (void)spec;
}

bool incr_cuda_pin(void *memory, size_t size_bytes)
{
    (void)memory, (void)size_bytes;
    return false;
}

void incr_cuda_unpin(void *memory)
{
    (void)memory;
}

#endif
