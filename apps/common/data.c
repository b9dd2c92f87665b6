#include "apps/common/data.h"

#include "apps/common/memory.h"

#include <pthread.h>
#include <starpu_incremental.h>
#include <stdlib.h>

enum {
    PAGE_BYTES = 4096
};

static char *data;
static size_t data_bytes;
static pthread_t helper;
static bool has_helper;

static void *pin(void *memory)
{
    incr_pin(memory, data_bytes);
    return NULL;
}

static void *unpin(void *memory)
{
    incr_unpin(memory);
    return NULL;
}

void incr_data_await_pinning(void)
{
    if (has_helper)
        pthread_join(helper, NULL);
    has_helper = false;
}

static void start_helper(void *(*job)(void *memory))
{
    incr_data_await_pinning();
    has_helper = pthread_create(&helper, NULL, job, data) == 0;
    if (!has_helper)
        job(data);
}

void *incr_data_allocate(size_t count, size_t item_bytes)
{
    char *memory = incr_allocate_bulk(count, item_bytes);
    if (data || starpu_opencl_worker_get_count() + starpu_cuda_worker_get_count() == 0)
        return memory;
    data = memory;
    data_bytes = (count * item_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    /* The driver would fault the pages in on one thread, which takes longer than pinning them. */
#pragma omp parallel for
    for (size_t byte = 0; byte < data_bytes; byte += PAGE_BYTES)
        memory[byte] = 0;
    start_helper(pin);
    return memory;
}

void incr_data_start_unpinning(void)
{
    if (data)
        start_helper(unpin);
}

void incr_data_free(void *memory)
{
    incr_data_await_pinning();
    incr_unpin(memory);
    data = memory == data ? NULL : data;
    free(memory);
}
