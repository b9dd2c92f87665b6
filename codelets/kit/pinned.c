/* Pinned main memory. */
#include <starpu_incremental.h>

#include "codelets/kit/pinned.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CACHE_LINE_BYTES = 64,
    HUGE_PAGE_BYTES = 2 << 20
};

struct pinned_block {
    struct pinned_block *next;
    void *memory;
    size_t size_bytes;
    struct incr_mapping *mapping; /* NULL if CUDA pinned it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pinned_block *blocks; /* under lock */
static size_t pinned_bytes;         /* under lock */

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

/* In whole pages, since CUDA cannot copy a neighbour that is only partly pinned. */
static void *allocate_for_cuda(size_t size_bytes)
{
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const size_t whole_bytes = (size_bytes + page_bytes - 1) / page_bytes * page_bytes;
    void *memory = whole_bytes >= size_bytes ? allocate_ordinary(whole_bytes, page_bytes) : NULL;
    if (memory && incr_cuda_pin(memory, whole_bytes))
        return memory;
    free(memory);
    return NULL;
}

static void *allocate_pinned(size_t size_bytes)
{
    struct pinned_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    void *memory = NULL;
    pthread_mutex_lock(&lock);
    if (starpu_cuda_worker_get_count() > 0)
        memory = allocate_for_cuda(size_bytes);
    else
        block->mapping = incr_opencl_map(size_bytes, pinned_bytes, &memory);
    if (memory) {
        *block = (struct pinned_block){blocks, memory, size_bytes, block->mapping};
        blocks = block;
        pinned_bytes += size_bytes;
    } else {
        free(block);
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

void *incr_pinned_alloc(size_t size_bytes)
{
    void *memory = size_bytes > 0 && starpu_is_initialized() ? allocate_pinned(size_bytes) : NULL;
    return memory ? memory : allocate_ordinary(size_bytes, CACHE_LINE_BYTES);
}

/* Returns NULL for ordinary memory. */
static struct pinned_block *take_block(const void *memory)
{
    pthread_mutex_lock(&lock);
    struct pinned_block **link = &blocks;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    struct pinned_block *block = *link;
    if (block) {
        *link = block->next;
        pinned_bytes -= block->size_bytes;
    }
    pthread_mutex_unlock(&lock);
    return block;
}

void incr_pinned_free(void *memory)
{
    struct pinned_block *block = take_block(memory);
    if (block && block->mapping) {
        incr_opencl_unmap(block->mapping);
    } else {
        if (block)
            incr_cuda_unpin(memory);
        free(memory);
    }
    free(block);
}
