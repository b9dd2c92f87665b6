/* The kit on StarPU's CUDA workers. */
#include "codelets/kit/codelet.h"
#include "codelets/kit/message.h"
#include "codelets/kit/pinned.h"

#ifdef STARPU_USE_CUDA

/* A launch returns nothing: its failure is the thread's last error. */
static void check_launches(const char *name)
{
    const cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        return;
    incr_kit_message("%s: CUDA cannot launch it: %s", name, cudaGetErrorString(error));
    STARPU_CUDA_REPORT_ERROR(error);
}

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
    check_launches(kit->codelet.name);
}

static void warm_up(void *arg)
{
    const struct incr_codelet_spec *spec = arg;
    forget_error();
    spec->cuda_warm_up(starpu_cuda_get_local_stream());
    cudaStreamSynchronize(starpu_cuda_get_local_stream());
    check_launches(spec->name);
}

void incr_cuda_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    if (starpu_cuda_worker_get_count() == 0)
        return;
    kit->cuda = spec->cuda;
    kit->codelet.where |= STARPU_CUDA;
    kit->codelet.cuda_funcs[0] = run;
    kit->codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
    if (spec->cuda_warm_up)
        starpu_execute_on_each_worker_ex(warm_up, (void *)spec, STARPU_CUDA, "warm-up");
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
