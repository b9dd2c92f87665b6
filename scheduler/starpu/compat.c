#include "scheduler/starpu/compat.h"

#include <string.h>

/* A task's ordinary prefetch pins the copies until the task runs on that node. After 1.4.12, StarPU
 * aborts when data is unregistered with such a pin left. An idle prefetch pins nothing. The library
 * is asked, since versions on both sides of that change share a soname. */
static bool aborts_on_pins(void)
{
    int major = 0;
    int minor = 0;
    int release = 0;
    starpu_get_version(&major, &minor, &release);
    return major > 1 || minor > 4 || (minor == 4 && release > 12);
}

void incr_prefetch_task(struct starpu_task *task, int worker, int priority)
{
    if (aborts_on_pins())
        starpu_idle_prefetch_task_input_for_prio(task, worker, priority);
    else
        starpu_prefetch_task_input_for_prio(task, worker, priority);
}

#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4

bool incr_task_failed(const struct starpu_task *task)
{
    return task->failed;
}

uint32_t incr_data_tag(starpu_data_handle_t handle)
{
    return (uintptr_t)starpu_data_get_sched_data(handle);
}

void incr_data_set_tag(starpu_data_handle_t handle, uint32_t tag)
{
    starpu_data_set_sched_data(handle, (void *)(uintptr_t)tag);
}

#else

bool incr_task_failed(const struct starpu_task *task)
{
    (void)task;
    return false;
}

/* A 1.3 handle has no field for a policy, and we are not told when one is freed. So the tags are in
 * a cache of fixed size, by address. A lost or inherited tag can only make a placement worse. */
enum {
    SET_BITS = 14,
    WAYS = 4
};

/* Under the lock. In each set, the most recently used comes first. */
static struct entry {
    starpu_data_handle_t handle;
    uint32_t tag;
} cache[1 << SET_BITS][WAYS];

static struct entry *entry_for(starpu_data_handle_t handle)
{
    struct entry *set = cache[(uint64_t)(uintptr_t)handle * 0x9E3779B97F4A7C15 >> (64 - SET_BITS)];
    size_t way = 0;
    while (way < WAYS - 1 && set[way].handle != handle)
        way++;
    const uint32_t tag = set[way].handle == handle ? set[way].tag : 0;
    memmove(set + 1, set, way * sizeof *set);
    set[0] = (struct entry){handle, tag};
    return set;
}

uint32_t incr_data_tag(starpu_data_handle_t handle)
{
    return entry_for(handle)->tag;
}

void incr_data_set_tag(starpu_data_handle_t handle, uint32_t tag)
{
    entry_for(handle)->tag = tag;
}

#endif
