#include "scheduler/starpu/data.h"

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

/* starpu_data_prefetch_on_node() would consult the handle's state at submission, which belongs to
 * the program's thread: it asserts after starpu_data_invalidate_submit(), and may partition. The
 * idle prefetch of a task that reads the handle does neither, and that task need never run. */
static void send_home(void *handle, int home)
{
    static struct starpu_codelet reader = {.nbuffers = 1, .modes = {STARPU_R}};
    struct starpu_task task;
    starpu_task_init(&task);
    task.cl = &reader;
    task.handles[0] = handle;
    if (starpu_get_prefetch_flag())
        starpu_idle_prefetch_task_input_on_node(&task, home);
    starpu_task_clean(&task);
}

const struct incr_runtime incr_starpu_runtime = {locate, prefetch, send_home};

bool incr_data_is_fenced(struct starpu_task *task)
{
    bool fenced = task->sequential_consistency && !task->handles_sequential_consistency &&
                  !task->regenerate && !task->cl->specific_nodes;
    for (unsigned i = 0; fenced && i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        const int mode = STARPU_TASK_GET_MODE(task, i);
        fenced = !(mode & STARPU_W) ||
                 (starpu_data_get_sequential_consistency_flag(handle) && !(mode & STARPU_COMMUTE) &&
                  starpu_data_get_interface_id(handle) != STARPU_MULTIFORMAT_INTERFACE_ID);
    }
    return fenced;
}
