#include "scheduler/starpu/data.h"

#include "scheduler/starpu/context.h"

static uint32_t locate(void *handle)
{
    uint32_t nodes = 0;
    const unsigned count = starpu_memory_nodes_get_count();
    for (unsigned node = 0; node < count && node < INCR_MAX_NODES; node++)
        nodes |= starpu_data_is_on_node(handle, node) ? INCR_BIT(node) : 0;
    return nodes;
}

static void prefetch(void *user, int worker, double urgency_us)
{
    struct starpu_task *task = user;
    const double priority = urgency_us / 100;
    if (starpu_get_prefetch_flag() && !task->prefetched)
        starpu_prefetch_task_input_for_prio(task, worker, priority < 1e9 ? (int)priority : 1e9);
}

const struct incr_runtime incr_starpu_runtime = {locate, prefetch, !INCR_WORKERS_SLEEP};
