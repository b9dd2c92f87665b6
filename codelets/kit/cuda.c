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

static void run(void *buffers[], void *arg)
{
    const struct incr_kit_codelet *kit =
        (const struct incr_kit_codelet *)starpu_task_get_current()->cl;
    forget_error();
    kit->cuda(buffers, arg, starpu_cuda_get_local_stream());
    /* A launch returns nothing: its failure is the thread's last error. */
    const cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess) {
        incr_kit_message("%s failed in CUDA: %s", kit->codelet.name, cudaGetErrorString(error));
        STARPU_CUDA_REPORT_ERROR(error);
    }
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
    kit->codelet.cuda_funcs[0] = run;
    kit->codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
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
