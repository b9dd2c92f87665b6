#include "apps/common/parallel.h"

#include "apps/common/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Enough for a thread that starts late, or not at all, to hold nothing up. */
enum {
    RANGES_PER_THREAD = 8
};

struct job {
    incr_range_function *function;
    void *context;
    size_t count;
    size_t range_length;
    atomic_size_t next;
};

static void *work(void *argument)
{
    struct job *job = argument;
    for (;;) {
        const size_t begin = atomic_fetch_add(&job->next, job->range_length);
        if (begin >= job->count)
            return NULL;
        const size_t left = job->count - begin;
        job->function(begin, begin + (left < job->range_length ? left : job->range_length),
                      job->context);
    }
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

void incr_parallel_for(size_t count, incr_range_function *function, void *context)
{
    const size_t cores = usable_cores();
    struct job job = {function, context, count, count / (cores * RANGES_PER_THREAD) + 1, 0};
    pthread_t *threads = incr_allocate(cores, sizeof *threads);
    size_t started = 0;
    while (started + 1 < cores && started + 1 < count &&
           pthread_create(&threads[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}
