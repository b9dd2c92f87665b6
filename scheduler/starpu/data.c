#include "scheduler/starpu/data.h"

#include "scheduler/starpu/compat.h"

#include <stdio.h>
#include <unistd.h>

uint32_t incr_data_locate(void *handle, uint32_t nodes)
{
    uint32_t found = 0;
    INCR_EACH_BIT (node, nodes)
        found |= starpu_data_is_on_node(handle, node) ? INCR_BIT(node) : 0;
    return found;
}

/* A task that may yet run elsewhere gets a second prefetch if it does. */
static void prefetch(struct starpu_task *task, int worker)
{
    task->prefetched &= incr_prefetch_binds();
    if (starpu_get_prefetch_flag() && !task->prefetched)
        starpu_prefetch_task_input_for_prio(task, worker, task->priority);
}

/* In main memory, StarPU would allocate a write-only operand on the spot, evict others for it, and
 * wait for the disk, all in this thread. A prefetch passes over scratch operands, so that is what
 * they are for its duration. An idle prefetch evicts nothing, and binds the task to no memory. */
static void prefetch_inputs(struct starpu_task *task, int worker)
{
    if (incr_prefetch_binds()) {
        if (starpu_get_prefetch_flag())
            starpu_idle_prefetch_task_input_for_prio(task, worker, task->priority);
        return;
    }
    const unsigned count = STARPU_TASK_GET_NBUFFERS(task);
    enum starpu_data_access_mode modes[count + 1], *const own_modes = task->dyn_modes;
    for (unsigned i = 0; i < count; i++) {
        modes[i] = STARPU_TASK_GET_MODE(task, i);
        modes[i] = modes[i] & STARPU_R ? modes[i] : STARPU_SCRATCH;
    }
    task->dyn_modes = modes;
    prefetch(task, worker);
    task->dyn_modes = own_modes;
}

void incr_data_prefetch(void *user, int worker)
{
    if (starpu_worker_get_type(worker) == STARPU_CPU_WORKER)
        prefetch_inputs(user, worker);
    else
        prefetch(user, worker);
}

/* A codelet may name another node for an operand, so all are asked about those. */
bool incr_data_has_arrived(void *user, int node)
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

static bool repeats(struct starpu_task *task, unsigned index)
{
    for (unsigned i = 0; i < index; i++)
        if (STARPU_TASK_GET_HANDLE(task, i) == STARPU_TASK_GET_HANDLE(task, index))
            return true;
    return false;
}

/* A copy larger than all that StarPU has allocated there is in the program's own buffer. */
static bool is_supplied(starpu_data_handle_t handle, unsigned node)
{
    int allocated = 0;
    starpu_data_query_status(handle, node, &allocated, NULL, NULL);
    return allocated && starpu_memory_get_total(node) - starpu_memory_get_available(node) <
                            (starpu_ssize_t)starpu_data_get_size(handle);
}

/* An operand needs no room in its home, unless each worker has a buffer of its own. */
static size_t needed_bytes(struct starpu_task *task, unsigned node, bool exactly)
{
    size_t bytes = 0;
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        const int mode = STARPU_TASK_GET_MODE(task, i);
        const int named = task->cl->specific_nodes ? STARPU_CODELET_GET_NODE(task->cl, i)
                                                   : STARPU_SPECIFIC_NODE_LOCAL;
        const bool own = mode & (STARPU_SCRATCH | STARPU_REDUX);
        if ((named == STARPU_SPECIFIC_NODE_LOCAL || named == (int)node) &&
            (own || (mode & STARPU_RW && starpu_data_get_home_node(handle) != (int)node)) &&
            !(exactly && (repeats(task, i) || (!own && is_supplied(handle, node)))))
            bytes += starpu_data_get_size(handle);
    }
    return bytes;
}

/* Mapped data takes no room. */
bool incr_data_fits(struct starpu_task *task, unsigned node)
{
    const starpu_ssize_t room = starpu_memory_get_total(node);
    return room <= 0 || needed_bytes(task, node, false) <= (size_t)room ||
           needed_bytes(task, node, true) <= (size_t)room ||
           starpu_get_env_number("STARPU_ENABLE_MAP") > 0;
}

uint32_t incr_data_require_room(struct starpu_task *task, const struct incr_machine *machine,
                                uint32_t devices)
{
    uint32_t fitting = 0;
    INCR_EACH_BIT (d, devices)
        if (incr_data_fits(task, machine->devices[d].node))
            fitting |= INCR_BIT(d);
    if (fitting || !devices)
        return fitting;
    unsigned largest = machine->devices[__builtin_ctz(devices)].node;
    INCR_EACH_BIT (d, devices)
        if (starpu_memory_get_total(machine->devices[d].node) > starpu_memory_get_total(largest))
            largest = machine->devices[d].node;
    char memory[64];
    starpu_memory_node_get_name(largest, memory, sizeof memory);
    fprintf(stderr,
            "starpu-incremental: a task of %s does not fit on any worker that can run it: its "
            "operands take %.1f MiB, and the largest memory, %s, has %.1f MiB. Use smaller tiles, "
            "or raise STARPU_LIMIT_*_MEM.\n",
            task->cl->name ? task->cl->name : "an unnamed codelet",
            needed_bytes(task, largest, true) / 0x1p20, memory,
            starpu_memory_get_total(largest) / 0x1p20);
    fflush(stdout);
    _exit(1);
}

/* What an accelerator could run stays on an accelerator. Where there is a disk,
 * a prefetch also keeps what is in memory from being evicted for a later task's sake. */
struct incr_feeding incr_data_feed_cores(struct starpu_task *task,
                                         const struct incr_machine *machine, uint32_t devices,
                                         int disk_tasks)
{
    struct incr_feeding feeding = {.node = -1};
    const uint32_t cores = devices & machine->cores;
    const unsigned node_count = starpu_memory_nodes_get_count();
    if (node_count == 1 || !cores)
        return feeding;
    const uint32_t all = node_count < INCR_MAX_NODES ? INCR_BIT(node_count) - 1 : UINT32_MAX;
    const uint32_t near = machine->core_nodes | (devices == cores ? 0 : machine->remote_nodes);
    uint32_t disks = 0; /* a program may add one at any time */
    INCR_EACH_BIT (node, all & ~machine->core_nodes & ~machine->remote_nodes)
        disks |= starpu_node_get_kind(node) == STARPU_DISK_RAM ? INCR_BIT(node) : 0;
    bool fetches = disks && devices == cores;
    for (unsigned i = 0; near != all && i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        if (STARPU_TASK_GET_MODE(task, i) & STARPU_R && !incr_data_locate(handle, near)) {
            fetches |= incr_data_locate(handle, all & ~near) != 0;
            feeding.from_disk |= disks && !incr_data_locate(handle, all & ~disks);
        }
    }
    const struct incr_device *device = &machine->devices[__builtin_ctz(cores)];
    if (feeding.from_disk)
        fetches = devices == cores && (disk_tasks < device->workers ||
                                       2.0 * disk_tasks * needed_bytes(task, device->node, false) <
                                           starpu_memory_get_available(device->node));
    if (fetches) {
        incr_data_prefetch(task, device->first_worker);
        feeding.node = device->node;
    }
    return feeding;
}
