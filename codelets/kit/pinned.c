/* Pinned main memory. */
#include <starpu_incremental.h>

#include "codelets/kit/pinned.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

struct pinned_block {
    struct pinned_block *next;
    void *memory;
    size_t driver_bytes;          /* 0 unless the memory is the driver's own */
    struct incr_mapping *mapping; /* NULL if CUDA pinned it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pinned_block *blocks; /* under lock */
static size_t driver_bytes;         /* under lock: of them all */

static void *allocate_ordinary(size_t size_bytes, size_t alignment)
{
    const bool is_large = size_bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE_BYTES : alignment,
                       size_bytes ? size_bytes : 1) != 0)
        return NULL;
    if (is_large)
        madvise(memory, size_bytes, MADV_HUGEPAGE);
    return memory;
}

/* Pins `memory` where it is or, if that is NULL, takes the OpenCL driver's. Returns NULL if not. */
static void *pin(void *memory, size_t size_bytes)
{
    const bool has_cuda = starpu_is_initialized() && starpu_cuda_worker_get_count() > 0;
    struct pinned_block *block =
        starpu_is_initialized() && size_bytes ? calloc(1, sizeof *block) : NULL;
    if (!block)
        return NULL;
    block->memory = memory;
    if (memory && !has_cuda)
        block->mapping = incr_opencl_pin(memory, size_bytes);
    const bool is_by_cuda = memory && has_cuda && incr_cuda_pin(memory, size_bytes);
    pthread_mutex_lock(&lock);
    if (!memory && !has_cuda) {
        block->mapping = incr_opencl_map(size_bytes, driver_bytes, &block->memory);
        block->driver_bytes = size_bytes;
    }
    memory = is_by_cuda || block->mapping ? block->memory : NULL;
    if (memory) {
        block->next = blocks;
        blocks = block;
        driver_bytes += block->driver_bytes;
    } else {
        free(block);
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

bool incr_pin(void *memory, size_t size_bytes)
{
    return memory && pin(memory, size_bytes);
}

/* In whole pages, since a driver cannot copy a neighbour that is only partly pinned. */
void *incr_pinned_alloc(size_t size_bytes)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const size_t whole_bytes = (size_bytes + page_bytes - 1) / page_bytes * page_bytes;
    void *memory = whole_bytes >= size_bytes ? allocate_ordinary(whole_bytes, page_bytes) : NULL;
    void *mapped = memory && !pin(memory, whole_bytes) ? pin(NULL, size_bytes) : NULL;
    if (mapped)
        free(memory);
    return mapped ? mapped : memory;
}

/* Returns whether the memory was the driver's, and so is gone. */
static bool unpin(void *memory)
{
    pthread_mutex_lock(&lock);
    struct pinned_block **link = &blocks;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    struct pinned_block *block = *link;
    if (block) {
        *link = block->next;
        driver_bytes -= block->driver_bytes;
    }
    pthread_mutex_unlock(&lock);
    if (block && block->mapping)
        incr_opencl_unmap(block->mapping);
    else if (block)
        incr_cuda_unpin(memory);
    const bool is_gone = block && block->driver_bytes;
    free(block);
    return is_gone;
}

void incr_unpin(void *memory)
{
    unpin(memory);
}

void incr_pinned_free(void *memory)
{
    if (!unpin(memory))
        free(memory);
}
