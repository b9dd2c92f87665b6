#include "scheduler/starpu/data.h"

#include "scheduler/starpu/compat.h"
#include "scheduler/starpu/context.h"

static uint32_t locate(void *handle, uint32_t nodes)
{
    uint32_t found = 0;
    INCR_EACH_BIT (node, nodes)
        found |= starpu_data_is_on_node(handle, node) ? INCR_BIT(node) : 0;
    return found;
}

static void prefetch(void *user, int worker, double urgency_us)
{
    struct starpu_task *task = user;
    const double priority = urgency_us / 100;
    if (starpu_get_prefetch_flag() && !task->prefetched)
        incr_prefetch_task(task, worker, priority < 1e9 ? (int)priority : 1e9);
}

/* A codelet may name another node for an operand, so all are asked about those. */
static bool has_arrived(void *user, int node)
{
    struct starpu_task *task = user;
    const bool anywhere = task->cl->specific_nodes;
    const int last = anywhere ? (int)starpu_memory_nodes_get_count() - 1 : node;
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++)
        for (int n = anywhere ? 0 : node; n <= last; n++) {
            int requested = 0;
            starpu_data_query_status(STARPU_TASK_GET_HANDLE(task, i), n, NULL, NULL, &requested);
            if (requested)
                return false;
        }
    return true;
}

const struct incr_runtime incr_starpu_runtime = {locate, prefetch, has_arrived,
                                                 !INCR_WORKERS_SLEEP};
