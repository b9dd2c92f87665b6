/* Preloaded in place of CUDA's run-time library, gives StarPU one CUDA device on a machine without
 * any. Its memory is the host's, so a test's `cuda` function computes there itself. Everything ends
 * at once, and a launch of a real kernel fails. */
#pragma GCC visibility push(default)
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_BYTES = 1 << 30,
    ALIGNMENT_BYTES = 256
};

static _Thread_local cudaError_t last_error;

/* The header names the parameters, which mean nothing here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
#define SUCCEEDS(name, ...)                                                                        \
    cudaError_t name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        return cudaSuccess;                                                                        \
    }

SUCCEEDS(cudaSetDevice, int device)
SUCCEEDS(cudaDeviceReset, void)
SUCCEEDS(cudaDeviceSynchronize, void)
SUCCEEDS(cudaStreamDestroy, cudaStream_t stream)
SUCCEEDS(cudaStreamQuery, cudaStream_t stream)
SUCCEEDS(cudaStreamSynchronize, cudaStream_t stream)
SUCCEEDS(cudaEventDestroy, cudaEvent_t event)
SUCCEEDS(cudaEventQuery, cudaEvent_t event)
SUCCEEDS(cudaEventRecord, cudaEvent_t event, cudaStream_t stream)
SUCCEEDS(cudaEventSynchronize, cudaEvent_t event)
SUCCEEDS(cudaHostRegister, void *memory, size_t size, unsigned flags)
SUCCEEDS(cudaHostUnregister, void *memory)

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){.name = "mock",
                                          .totalGlobalMem = MEMORY_BYTES,
                                          .multiProcessorCount = 4,
                                          .maxThreadsPerMultiProcessor = 2048,
                                          .concurrentKernels = 1};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = MEMORY_BYTES;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    static char any;
    *stream = (cudaStream_t)&any;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    static char any;
    *event = (cudaEvent_t)&any;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t size)
{
    if (size > MEMORY_BYTES || posix_memalign(memory, ALIGNMENT_BYTES, size) != 0)
        return last_error = cudaErrorMemoryAllocation;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **memory, size_t size, cudaStream_t stream)
{
    return cudaMalloc(memory, size);
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream)
{
    return cudaFree(memory);
}

cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags)
{
    return cudaMalloc(memory, size);
}

cudaError_t cudaFreeHost(void *memory)
{
    return cudaFree(memory);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *memory)
{
    *attributes = (struct cudaPointerAttributes){.type = cudaMemoryTypeHost};
    return cudaSuccess;
}

cudaError_t cudaMemset(void *memory, int value, size_t size)
{
    memset(memory, value, size);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream)
{
    return cudaMemset(memory, value, size);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    memcpy(to, from, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    if (width > to_pitch || width > from_pitch)
        return last_error = cudaErrorInvalidPitchValue;
    for (size_t row = 0; row < height; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
