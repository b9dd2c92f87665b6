/* StarPU tells a function nothing of its codelet: a task may point at a copy, and a reduction's
 * initialiser runs within another codelet's task. So each codelet gets a function of its own. */
#include "codelets/kit/entry.h"

#include "codelets/kit/message.h"
#include "codelets/kit/region.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    ENTRIES = 01000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct incr_kit_codelet *_Atomic owners[ENTRIES]; /* written under lock */
static struct incr_kit_codelet *others; /* under lock: those that found no entry free */

/* NULL for an initialiser, whose buffer is no task's. */
static struct starpu_task *task_of(void *const *buffers)
{
    struct starpu_task *task = starpu_task_get_current();
    return task && (buffers == task->interfaces || buffers == task->dyn_interfaces) ? task : NULL;
}

static bool needs_packing(const struct incr_queue *queue, void *const *buffers, unsigned index)
{
    return !incr_is_packed(queue, buffers[index]) &&
           starpu_task_get_current_data_node(index) == (int)starpu_worker_get_local_memory_node();
}

/* A task may name one piece twice, and the kernel must then see one memory. */
static void run_on_copies(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                          struct starpu_task *task, void *buffers[], void *arg)
{
    const unsigned count = STARPU_TASK_GET_NBUFFERS(task);
    struct incr_packed copies[count];
    bool is_written[count];
    void *seen[count];
    for (unsigned i = 0; i < count; i++) {
        unsigned first = 0;
        while (buffers[first] != buffers[i])
            first++;
        copies[i].memory = is_written[i] = 0;
        if (first == i && needs_packing(queue, buffers, i))
            incr_pack(queue, buffers[i], &copies[i]);
        is_written[first] |= (STARPU_TASK_GET_MODE(task, i) & STARPU_W) != 0;
        seen[i] = copies[first].memory ? &copies[first].buffer : buffers[i];
    }
    incr_device_run(kit, queue, seen, arg);
    for (unsigned i = 0; i < count; i++)
        if (copies[i].memory)
            incr_unpack(queue, buffers[i], &copies[i], is_written[i]);
}

__attribute__((noinline)) static void run(const struct incr_kit_codelet *kit, void *buffers[],
                                          void *arg)
{
    const int worker = starpu_worker_get_id();
    if (!kit || kit->buffer_bytes[worker] == 0) {
        incr_kit_message("a device was given a codelet that %s",
                         kit ? "it cannot run" : "has been destroyed");
        abort();
    }
    const struct incr_queue queue = incr_driver_of(worker)->task_queue();
    struct starpu_task *task = task_of(buffers);
    for (unsigned i = 0; task && i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        if (needs_packing(&queue, buffers, i)) {
            run_on_copies(kit, &queue, task, buffers, arg);
            return;
        }
    }
    incr_device_run(kit, &queue, buffers, arg);
    /* StarPU does not wait for an initialiser, and the task that follows may use another queue. */
    if (!task)
        queue.driver->close(&queue);
}

/* clang-format off */
#define EIGHT(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7)
#define SIXTY_FOUR(DO, n) EIGHT(DO, n##0) EIGHT(DO, n##1) EIGHT(DO, n##2) EIGHT(DO, n##3) \
                          EIGHT(DO, n##4) EIGHT(DO, n##5) EIGHT(DO, n##6) EIGHT(DO, n##7)
#define EACH_ENTRY(DO) SIXTY_FOUR(DO, 00) SIXTY_FOUR(DO, 01) SIXTY_FOUR(DO, 02) SIXTY_FOUR(DO, 03) \
                       SIXTY_FOUR(DO, 04) SIXTY_FOUR(DO, 05) SIXTY_FOUR(DO, 06) SIXTY_FOUR(DO, 07)
#define DEFINE(octal) static void entry_##octal(void *buffers[], void *arg) \
                      { run(owners[octal], buffers, arg); }
#define NAME(octal) entry_##octal,
EACH_ENTRY(DEFINE)
static const starpu_cpu_func_t entries[ENTRIES] = {EACH_ENTRY(NAME)};
/* clang-format on */

/* NULL for a codelet whose device functions the program has replaced. */
static const struct incr_kit_codelet *find_owner(const struct starpu_codelet *codelet)
{
    for (int i = 0; i < ENTRIES; i++)
        if (codelet->opencl_funcs[0] == entries[i] || codelet->cuda_funcs[0] == entries[i])
            return owners[i];
    pthread_mutex_lock(&lock);
    const struct incr_kit_codelet *kit = others;
    while (kit && &kit->codelet != codelet)
        kit = kit->next;
    pthread_mutex_unlock(&lock);
    return kit;
}

static void run_without_entry(void *buffers[], void *arg)
{
    const struct starpu_task *task = task_of(buffers);
    const struct incr_kit_codelet *kit = task ? find_owner(task->cl) : NULL;
    if (!kit) {
        incr_kit_message("a codelet that was made while %d others existed can be neither copied "
                         "nor a reduction's initialiser: destroy those that are done with",
                         ENTRIES);
        abort();
    }
    run(kit, buffers, arg);
}

/* StarPU would wait for ever for memory that the device does not have. */
static bool holds_operands(unsigned worker, struct starpu_task *task, double buffer_bytes)
{
    const starpu_ssize_t total_bytes =
        starpu_memory_get_total(starpu_worker_get_memory_node(worker));
    double spare_bytes = total_bytes > 0 ? (double)total_bytes : INFINITY;
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        unsigned first = 0;
        while (STARPU_TASK_GET_HANDLE(task, first) != handle)
            first++;
        const double bytes = handle && first == i ? (double)starpu_data_get_alloc_size(handle) : 0;
        spare_bytes -= bytes;
        if (bytes > buffer_bytes || spare_bytes < 0)
            return false;
    }
    return true;
}

/* Whether cl_arg has the form that STARPU_VALUE gives it: a count, then each size and value. StarPU
 * 1.3 leaves spare room after them. */
static bool has_packed_values(const struct starpu_task *task)
{
    int count = 0;
    size_t at = sizeof count, bytes = 0;
    if (task->cl_arg && task->cl_arg_size > at)
        memcpy(&count, task->cl_arg, at);
    for (; count > 0 && at + sizeof bytes <= task->cl_arg_size; count--) {
        memcpy(&bytes, (const char *)task->cl_arg + at, sizeof bytes);
        at += sizeof bytes + (bytes < task->cl_arg_size ? bytes : task->cl_arg_size);
    }
    return count == 0 && bytes > 0 && at <= task->cl_arg_size;
}

static int refuse(const struct incr_kit_codelet *kit, atomic_flag *has_told, const char *cause)
{
    if (!atomic_flag_test_and_set(has_told))
        incr_kit_message("%s: a device cannot run a task %s", kit->codelet.name, cause);
    return 0;
}

static int can_execute(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    static atomic_flag has_told_size = ATOMIC_FLAG_INIT, has_told_packing = ATOMIC_FLAG_INIT;
    (void)implementation;
    const struct incr_driver *driver = incr_driver_of((int)worker);
    const struct incr_kit_codelet *kit = driver ? find_owner(task->cl) : NULL;
    if (!kit)
        return 1;
    if (kit->buffer_bytes[worker] == 0)
        return 0;
    if (!holds_operands(worker, task, kit->buffer_bytes[worker]))
        return refuse(kit, &has_told_size, "whose buffers do not fit in its memory");
    if (driver == &incr_opencl_driver && kit->arg_size > 0 && task->cl_arg_size != kit->arg_size &&
        has_packed_values(task))
        return refuse(kit, &has_told_packing, "with STARPU_VALUE: use STARPU_CL_ARGS");
    return 1;
}

void incr_entry_open(struct incr_kit_codelet *kit)
{
    pthread_mutex_lock(&lock);
    int index = 0;
    while (index < ENTRIES && owners[index])
        index++;
    if (index < ENTRIES) {
        owners[index] = kit;
    } else {
        kit->next = others;
        others = kit;
    }
    pthread_mutex_unlock(&lock);

    struct starpu_codelet *codelet = &kit->codelet;
    const starpu_cpu_func_t entry = index < ENTRIES ? entries[index] : run_without_entry;
    codelet->can_execute = can_execute;
    if (codelet->where & STARPU_OPENCL) {
        codelet->opencl_funcs[0] = entry;
        codelet->opencl_flags[0] = STARPU_OPENCL_ASYNC;
    }
    if (codelet->where & STARPU_CUDA) {
        codelet->cuda_funcs[0] = entry;
        codelet->cuda_flags[0] = STARPU_CUDA_ASYNC;
    }
}

void incr_entry_close(const struct incr_kit_codelet *kit)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < ENTRIES; i++)
        if (owners[i] == kit)
            owners[i] = NULL;
    struct incr_kit_codelet **link = &others;
    while (*link && *link != kit)
        link = &(*link)->next;
    if (*link)
        *link = kit->next;
    pthread_mutex_unlock(&lock);
}
