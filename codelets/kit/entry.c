/* StarPU tells a function nothing of its codelet: a task may point at a copy, and a reduction's
 * initialiser runs within another codelet's task. So each codelet gets functions of its own, which
 * libffi makes. */
#include "codelets/kit/entry.h"

#include "codelets/kit/message.h"
#include "codelets/kit/region.h"

#include <errno.h>
#include <ffi.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct incr_entry {
    ffi_closure closure; /* first, as libffi requires */
    ffi_cif signature;
    void *function;
};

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

static void run(const struct incr_kit_codelet *kit, void *buffers[], void *arg)
{
    const int worker = starpu_worker_get_id();
    if (kit->buffer_bytes[worker] == 0) {
        incr_kit_message("%s: it was given to a device that cannot run it", kit->codelet.name);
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

static int can_execute(const struct incr_kit_codelet *kit, unsigned worker,
                       struct starpu_task *task)
{
    static atomic_flag has_told_size = ATOMIC_FLAG_INIT, has_told_packing = ATOMIC_FLAG_INIT;
    const struct incr_driver *driver = incr_driver_of((int)worker);
    const starpu_cpu_func_t own = (starpu_cpu_func_t)kit->run->function;
    /* The program may have replaced the device functions. */
    if (!driver || (task->cl->opencl_funcs[0] != own && task->cl->cuda_funcs[0] != own))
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

static void enter_run(ffi_cif *signature, void *result, void **values, void *kit)
{
    (void)signature, (void)result;
    run(kit, *(void ***)values[0], *(void **)values[1]);
}

static void enter_can_execute(ffi_cif *signature, void *result, void **values, void *kit)
{
    (void)signature;
    *(ffi_sarg *)result =
        can_execute(kit, *(unsigned *)values[0], *(struct starpu_task **)values[1]);
}

/* A function of those types that passes `kit` to `enter`. Returns NULL if memory ran out. */
static struct incr_entry *make_entry(struct incr_kit_codelet *kit,
                                     void (*enter)(ffi_cif *, void *, void **, void *),
                                     ffi_type *result, unsigned count, ffi_type **parameters)
{
    void *function = NULL;
    struct incr_entry *entry = ffi_closure_alloc(sizeof *entry, &function);
    if (!entry)
        return NULL;
    entry->function = function;
    if (ffi_prep_cif(&entry->signature, FFI_DEFAULT_ABI, count, result, parameters) == FFI_OK &&
        ffi_prep_closure_loc(&entry->closure, &entry->signature, enter, kit, function) == FFI_OK)
        return entry;
    ffi_closure_free(entry);
    return NULL;
}

int incr_entry_open(struct incr_kit_codelet *kit)
{
    static ffi_type *of_run[] = {&ffi_type_pointer, &ffi_type_pointer};
    static ffi_type *of_can_execute[] = {&ffi_type_uint, &ffi_type_pointer, &ffi_type_uint};
    kit->run = make_entry(kit, enter_run, &ffi_type_void, 2, of_run);
    kit->can_execute = make_entry(kit, enter_can_execute, &ffi_type_sint, 3, of_can_execute);
    if (!kit->run || !kit->can_execute)
        return -ENOMEM;

    struct starpu_codelet *codelet = &kit->codelet;
    codelet->can_execute =
        (int (*)(unsigned, struct starpu_task *, unsigned))kit->can_execute->function;
    if (codelet->where & STARPU_OPENCL) {
        codelet->opencl_funcs[0] = (starpu_opencl_func_t)kit->run->function;
        codelet->opencl_flags[0] = STARPU_OPENCL_ASYNC;
    }
    if (codelet->where & STARPU_CUDA) {
        codelet->cuda_funcs[0] = (starpu_cuda_func_t)kit->run->function;
        codelet->cuda_flags[0] = STARPU_CUDA_ASYNC;
    }
    return 0;
}

void incr_entry_close(const struct incr_kit_codelet *kit)
{
    if (kit->run)
        ffi_closure_free(kit->run);
    if (kit->can_execute)
        ffi_closure_free(kit->can_execute);
}
