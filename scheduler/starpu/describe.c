#include "scheduler/starpu/describe.h"

#include "scheduler/starpu/compat.h"

#include <math.h>
#include <string.h>

enum {
    IMPLEMENTATIONS = STARPU_MAXIMPLEMENTATIONS < INCR_MAX_IMPLEMENTATIONS
                          ? STARPU_MAXIMPLEMENTATIONS
                          : INCR_MAX_IMPLEMENTATIONS
};

/* FNV-1a */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3;
    return hash * 0x100000001B3;
}

/* A codelet's code for one type of worker. */
struct kernel {
    uintptr_t function; /* 0 if there is none */
    bool synchronous;   /* an accelerator's driver does nothing else while it runs */
};

/* StarPU 1.4 has the fields for HIP, and later versions those for SYCL, whether or not it was built
 * with them. */
static const int KERNEL_TYPES[] = {
    STARPU_CPU_WORKER,  STARPU_CUDA_WORKER, STARPU_OPENCL_WORKER,
#ifdef STARPU_HIP_ASYNC
    STARPU_HIP_WORKER,
#endif
#ifdef STARPU_SYCL_ASYNC
    STARPU_SYCL_WORKER,
#endif
};
enum {
    KERNEL_TYPE_COUNT = sizeof KERNEL_TYPES / sizeof *KERNEL_TYPES
};

static struct kernel kernel_of(const struct starpu_codelet *codelet, int type, int i)
{
    switch (type) {
    case STARPU_CPU_WORKER:
        return (struct kernel){(uintptr_t)codelet->cpu_funcs[i], false};
    case STARPU_CUDA_WORKER:
        return (struct kernel){(uintptr_t)codelet->cuda_funcs[i],
                               !(codelet->cuda_flags[i] & STARPU_CUDA_ASYNC)};
    case STARPU_OPENCL_WORKER:
        return (struct kernel){(uintptr_t)codelet->opencl_funcs[i],
                               !(codelet->opencl_flags[i] & STARPU_OPENCL_ASYNC)};
#ifdef STARPU_HIP_ASYNC
    case STARPU_HIP_WORKER:
        return (struct kernel){(uintptr_t)codelet->hip_funcs[i],
                               !(codelet->hip_flags[i] & STARPU_HIP_ASYNC)};
#endif
#ifdef STARPU_SYCL_ASYNC
    case STARPU_SYCL_WORKER:
        return (struct kernel){(uintptr_t)codelet->sycl_funcs[i],
                               !(codelet->sycl_flags[i] & STARPU_SYCL_ASYNC)};
#endif
    default: /* a rarer type: its worker checks the first implementation before it runs it */
        return (struct kernel){i == 0, false};
    }
}

uint64_t incr_codelet_key(const struct starpu_codelet *codelet)
{
    uint64_t key = hash_text(0xCBF29CE484222325, codelet->model ? codelet->model->symbol : NULL);
    key = hash_text(key, codelet->name);
    for (int t = 0; t < KERNEL_TYPE_COUNT; t++)
        key = (key ^ kernel_of(codelet, KERNEL_TYPES[t], 0).function) * 0x100000001B3;
    return key;
}

/* StarPU never reports the end of its own tasks, and marks most of them only by these names. */
bool incr_task_is_internal(const struct starpu_task *task)
{
    static const char *const names[] = {"redux_task_between_replicates",
                                        "redux_task_empty",
                                        "redux_task_reduction",
                                        "convert_data",
                                        "conversion_task",
                                        "data_cpy",
                                        "execute_on_all_wrapper"};
    for (size_t i = 0; task->name && i < sizeof names / sizeof *names; i++)
        if (task->name[0] == names[i][0] && strcmp(task->name, names[i]) == 0)
            return true;
    return task->type & STARPU_TASK_TYPE_INTERNAL;
}

const char *incr_codelet_name(const struct starpu_codelet *codelet)
{
    if (codelet->name && *codelet->name)
        return codelet->name;
    return codelet->model && codelet->model->symbol && *codelet->model->symbol
               ? codelet->model->symbol
               : NULL;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ hash >> 29 ^ value) * 0x9E3779B97F4A7C15;
}

/* A float's upper bits count half octaves. */
static uint32_t magnitude(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 22;
}

uint32_t incr_task_print(struct starpu_task *task)
{
    const struct starpu_codelet *codelet = task->cl;
    size_t bytes = 0;
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++)
        if (STARPU_TASK_GET_MODE(task, i) & STARPU_RW)
            bytes += starpu_data_get_size(STARPU_TASK_GET_HANDLE(task, i));
    uint64_t hash = mix((uintptr_t)codelet->cpu_funcs[0], (uintptr_t)codelet->name);
    hash = mix(mix(hash, (uintptr_t)codelet->model), (uint32_t)task->where);
    hash = mix(hash, magnitude(bytes) << 16 | magnitude(task->flops));
    return hash >> 32 ? hash >> 32 : 1;
}

/* Counted from the first handle, an address is the same in every run of a program. */
static uintptr_t offset_of(starpu_data_handle_t handle)
{
    static _Atomic uintptr_t first;
    if (!atomic_load_explicit(&first, memory_order_relaxed))
        atomic_store_explicit(&first, (uintptr_t)handle, memory_order_relaxed);
    return (uintptr_t)handle - atomic_load_explicit(&first, memory_order_relaxed);
}

uint32_t incr_task_affinity(struct starpu_task *task, uint64_t sequence)
{
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++)
        if (STARPU_TASK_GET_MODE(task, i) & STARPU_W)
            return mix(mix(0, offset_of(STARPU_TASK_GET_HANDLE(task, i))), 0) >> 32;
    return mix(0, sequence) >> 32;
}

static int implementation_count(const struct starpu_codelet *codelet)
{
    for (int count = IMPLEMENTATIONS; count > 1; count--)
        for (int t = 0; t < KERNEL_TYPE_COUNT; t++)
            if (kernel_of(codelet, KERNEL_TYPES[t], count - 1).function)
                return count;
    return 1;
}

bool incr_task_is_choosy(const struct starpu_task *task)
{
    return task->cl->can_execute || task->workerids_len;
}

bool incr_task_is_synchronous(struct starpu_task *task, int type)
{
    return kernel_of(task->cl, type, starpu_task_get_implementation(task)).synchronous;
}

static uint32_t where_bit(int type)
{
#ifdef STARPU_WORKER_TO_MASK
    return STARPU_WORKER_TO_MASK(type);
#else
    return type == STARPU_CPU_WORKER      ? STARPU_CPU
           : type == STARPU_CUDA_WORKER   ? STARPU_CUDA
           : type == STARPU_OPENCL_WORKER ? STARPU_OPENCL
                                          : STARPU_MIC | STARPU_MPI_MS;
#endif
}

static void describe_ability(const struct starpu_task *task, const struct incr_machine *machine,
                             struct incr_ability *ability)
{
    for (int d = 0; d < machine->device_count; d++) {
        const int type = machine->devices[d].kind;
        for (int i = 0; task->where & where_bit(type) && i < IMPLEMENTATIONS; i++)
            ability->implementations[d] |= (kernel_of(task->cl, type, i).function != 0) << i;
        ability->devices |= ability->implementations[d] ? INCR_BIT(d) : 0;
    }
}

static enum incr_order order_of(const struct starpu_task *task, unsigned index)
{
    const int mode = STARPU_TASK_GET_MODE(task, index);
    if (!task->sequential_consistency ||
        !(task->handles_sequential_consistency
              ? task->handles_sequential_consistency[index]
              : starpu_data_get_sequential_consistency_flag(STARPU_TASK_GET_HANDLE(task, index))))
        return INCR_ORDER_NONE;
    return mode & STARPU_REDUX     ? INCR_ORDER_REDUCE
           : !(mode & STARPU_W)    ? INCR_ORDER_READ
           : mode & STARPU_COMMUTE ? INCR_ORDER_COMMUTE
                                   : INCR_ORDER_WRITE;
}

/* Returns the bytes of the operands that travel. Scratch and reduction buffers belong to a worker.
 */
static double describe_uses(struct starpu_task *task, struct incr_task *record)
{
    double total_bytes = 0;
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        const int mode = STARPU_TASK_GET_MODE(task, i);
        if (mode & STARPU_SCRATCH || !(mode & (STARPU_RW | STARPU_REDUX)))
            continue;
        const bool travels = !(mode & STARPU_REDUX);
        const double bytes = starpu_data_get_size(handle);
        const int home = starpu_data_get_home_node(handle);
        total_bytes += travels ? bytes : 0;
        record->uses[record->use_count++] =
            (struct incr_use){.data = handle,
                              .bytes = bytes,
                              .home = home < INCR_MAX_NODES ? home : -1,
                              .order = order_of(task, i),
                              .reads = travels && mode & STARPU_R,
                              .writes = travels && mode & STARPU_W};
    }
    return total_bytes;
}

static const void *first_kernel(const struct starpu_codelet *codelet)
{
    uintptr_t function = 0;
    for (int t = 0; !function && t < KERNEL_TYPE_COUNT; t++)
        function = kernel_of(codelet, KERNEL_TYPES[t], 0).function;
    return (const void *)function;
}

void incr_describe_task(struct starpu_task *task, const struct incr_machine *machine,
                        struct incr_task *record)
{
    const struct starpu_perfmodel *model = task->cl->model;
    const double bytes = describe_uses(task, record);
    const bool has_flops = task->flops > 0 && task->flops < 1e30;
    record->user = task;
    record->tagged = task->use_tag;
    record->signature =
        (struct incr_signature){.codelet_key = incr_codelet_key(task->cl),
                                .function = first_kernel(task->cl),
                                .implementations = implementation_count(task->cl),
                                .unit = has_flops                   ? INCR_UNIT_FLOPS
                                        : model && model->size_base ? INCR_UNIT_SIZE_BASE
                                                                    : INCR_UNIT_BYTES,
                                .work = fmax(1, has_flops ? task->flops : bytes),
                                .bytes = bytes,
                                .shape = starpu_task_data_footprint(task),
                                .declared_shape = model && model->footprint};
    record->unsized =
        record->signature.declared_shape || record->signature.unit == INCR_UNIT_SIZE_BASE;
    describe_ability(task, machine, &record->ability);
}

void incr_describe_size(struct starpu_task *task, struct incr_task *record)
{
    const struct incr_signature *signature = &record->signature;
    if (!record->unsized)
        return;
    record->late_work = signature->unit == INCR_UNIT_SIZE_BASE
                            ? fmax(1, task->cl->model->size_base(task, 0))
                            : signature->work;
    record->late_shape =
        signature->declared_shape ? task->cl->model->footprint(task) : signature->shape;
}

void incr_eligibility_by_worker(struct starpu_task *task, const struct incr_machine *machine,
                                struct incr_eligibility *eligibility)
{
    uint32_t refused = 0;
    memset(eligibility, 0, sizeof *eligibility);
    for (int w = 0; w < machine->worker_count; w++) {
        const int d = machine->workers[w].device;
        unsigned usable = 0;
        starpu_worker_can_execute_task_impl(w, task, &usable);
        /* A device's workers keep to the implementations that they have in common. */
        if (eligibility->ability.devices & INCR_BIT(d))
            usable &= eligibility->ability.implementations[d];
        if ((uint8_t)usable) {
            eligibility->ability.devices |= INCR_BIT(d);
            eligibility->ability.implementations[d] = usable;
            eligibility->workers[w / 64] |= UINT64_C(1) << w % 64;
        } else {
            refused |= INCR_BIT(d);
        }
    }
    eligibility->partial = refused & eligibility->ability.devices;
    if (!eligibility->partial)
        memset(eligibility->workers, 0, sizeof eligibility->workers);
}
