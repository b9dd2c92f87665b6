#include "scheduler/starpu/homing.h"

#include "scheduler/starpu/context.h"

#include <string.h>

/* A driver with no task polls far more often than this, even on a loaded machine. */
static const double DRIVER_PATIENCE_US = 1e6;

static atomic_bool sending, any_sent;  /* written under the lock */
static uint32_t homes[INCR_MAX_NODES]; /* that each node has sent to; guarded by the lock */

void incr_homing_begin(void)
{
    memset(homes, 0, sizeof homes);
    any_sent = false;
    sending = true;
}

bool incr_homing_is_fenced(struct starpu_task *task)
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

/* starpu_data_prefetch_on_node() would consult the handle's state at submission, which belongs to
 * the program's thread: it asserts after starpu_data_invalidate_submit(), and may partition. The
 * idle prefetch of a task that reads the handle does neither, and that task need never run. */
void incr_homing_send(void *handle, int home)
{
    static struct starpu_codelet reader = {.nbuffers = 1, .modes = {STARPU_R}};
    const unsigned node = starpu_worker_get_local_memory_node();
    if (!sending || !starpu_get_prefetch_flag() || node >= INCR_MAX_NODES ||
        starpu_node_get_kind(home) != STARPU_CPU_RAM)
        return;
    homes[node] |= INCR_BIT(home);
    any_sent = true;
    struct starpu_task task;
    starpu_task_init(&task);
    task.cl = &reader;
    task.handles[0] = handle;
    starpu_idle_prefetch_task_input_on_node(&task, home);
    starpu_task_clean(&task);
}

/* A link makes its idle transfers one at a time, so a word that is sent last arrives last. */
static void wait_for_link(int node, int home)
{
    int word = 0;
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, home, (uintptr_t)&word, sizeof word);
    starpu_data_set_sequential_consistency_flag(handle, 0); /* or it would submit tasks */
    if (starpu_data_acquire_on_node(handle, node, STARPU_W) == 0) {
        starpu_data_release_on_node(handle, node);
        starpu_data_idle_prefetch_on_node(handle, home, 0);
    }
    starpu_data_unregister(handle);
}

static bool may_wait(void)
{
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
    if (starpu_is_paused())
        return false;
#endif
    return starpu_worker_get_id() < 0;
}

static unsigned note_poll(void *polled)
{
    if (starpu_worker_get_id() >= 0)
        *(_Atomic uint32_t *)polled |=
            INCR_BIT(starpu_worker_get_local_memory_node() % INCR_MAX_NODES);
    return 1;
}

/* A program that runs a driver itself stops it before it shuts StarPU down, but only once no task
 * is left. */
static bool has_driver(int node)
{
    static _Atomic uint32_t polled; /* a hook may still be running after it was removed */
    polled &= ~INCR_BIT(node);
    const int hook = starpu_progression_hook_register(note_poll, &polled);
    if (hook < 0)
        return false;
    starpu_wake_all_blocked_workers();
    const double deadline_us = starpu_timing_now() + DRIVER_PATIENCE_US;
    while (!(polled & INCR_BIT(node)) && starpu_timing_now() < deadline_us)
        starpu_sleep(1e-4F);
    starpu_progression_hook_deregister(hook);
    return polled & INCR_BIT(node);
}

void incr_homing_see_wait(void)
{
    if (!any_sent || !may_wait())
        return;
    uint32_t sent[INCR_MAX_NODES];
    incr_lock();
    memcpy(sent, homes, sizeof homes);
    memset(homes, 0, sizeof homes);
    any_sent = false;
    incr_unlock(NULL);
    for (int node = 0; node < INCR_MAX_NODES; node++)
        for (int home = 0; home < INCR_MAX_NODES; home++)
            if (sent[node] & INCR_BIT(home) && (starpu_task_nsubmitted() || has_driver(node)))
                wait_for_link(node, home);
}

void incr_homing_see_empty_task(const struct starpu_task *task)
{
    if (!sending || !task->name || strcmp(task->name, "_starpu_data_acquire_cb_pre") != 0)
        return;
    incr_lock();
    sending = false;
    incr_unlock(NULL);
}
