#include "scheduler/starpu/describe.h"

#include "scheduler/starpu/compat.h"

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

void incr_describe_name(const struct starpu_task *task, struct incr_request *request)
{
    if (!request->signature.name)
        request->signature.name = task->name;
}

static int implementation_count(const struct starpu_codelet *codelet)
{
    for (int count = IMPLEMENTATIONS; count > 1; count--)
        for (int t = 0; t < KERNEL_TYPE_COUNT; t++)
            if (kernel_of(codelet, KERNEL_TYPES[t], count - 1).function)
                return count;
    return 1;
}

/* Returns the bytes of all the operands. Scratch and reduction buffers belong to a worker, so
 * they are neither moved nor waited for. */
static double describe_accesses(struct starpu_task *task, struct incr_request *request)
{
    double total_bytes = 0;
    request->access_count = 0;
    for (unsigned i = 0; i < STARPU_TASK_GET_NBUFFERS(task); i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        const int mode = STARPU_TASK_GET_MODE(task, i);
        if (mode & (STARPU_SCRATCH | STARPU_REDUX) || !(mode & STARPU_RW))
            continue;
        const double bytes = starpu_data_get_size(handle);
        const int home = starpu_data_get_home_node(handle);
        total_bytes += bytes;
        if (request->access_count < INCR_MAX_ACCESSES)
            request->accesses[request->access_count++] =
                (struct incr_access){.data = handle,
                                     .home = home < INCR_MAX_NODES ? home : -1,
                                     .bytes = bytes,
                                     .reads = mode & STARPU_R,
                                     .writes = mode & STARPU_W};
    }
    return total_bytes;
}

void incr_describe_task(struct starpu_task *task, struct incr_request *request)
{
    const struct starpu_codelet *codelet = task->cl;
    const struct starpu_perfmodel *model = codelet->model;
    struct incr_signature *signature = &request->signature;
    request->user = task;
    request->note = task->sched_data;
    *signature =
        (struct incr_signature){.codelet_key = incr_codelet_key(codelet),
                                .name = codelet->name || !model ? codelet->name : model->symbol,
                                .implementations = implementation_count(codelet),
                                .unit = INCR_UNIT_BYTES,
                                .work = describe_accesses(task, request),
                                .declared_shape = model && model->footprint};
    signature->bytes = signature->work;
    if (task->flops > 0 && task->flops < 1e30) {
        signature->unit = INCR_UNIT_FLOPS;
        signature->work = task->flops;
    } else if (model && model->size_base) {
        signature->unit = INCR_UNIT_SIZE_BASE;
        signature->work = model->size_base(task, 0);
    }
    if (signature->work < 1)
        signature->work = 1;
    signature->shape =
        signature->declared_shape ? model->footprint(task) : starpu_task_data_footprint(task);
}

struct incr_task *incr_describe_submit(struct incr_planner *planner,
                                       const struct incr_machine *machine,
                                       struct incr_request *request)
{
    struct incr_access *const end = request->accesses + request->access_count;
    for (struct incr_access *access = request->accesses; access < end; access++)
        access->tag = incr_data_tag(access->data);
    struct incr_eligibility eligibility;
    incr_eligibility_by_type(request->user, machine, &eligibility);
    struct incr_task *task = incr_planner_submit(planner, request, &eligibility);
    for (const struct incr_access *access = request->accesses; access < end; access++)
        incr_data_set_tag(access->data, access->tag);
    return task;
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

void incr_eligibility_by_type(const struct starpu_task *task, const struct incr_machine *machine,
                              struct incr_eligibility *eligibility)
{
    memset(eligibility, 0, sizeof *eligibility);
    for (int d = 0; d < machine->device_count; d++) {
        const int type = machine->devices[d].kind;
        for (int i = 0; task->where & where_bit(type) && i < IMPLEMENTATIONS; i++)
            eligibility->implementations[d] |= (kernel_of(task->cl, type, i).function != 0) << i;
        eligibility->devices |= eligibility->implementations[d] ? INCR_BIT(d) : 0;
    }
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
        if (eligibility->devices & INCR_BIT(d))
            usable &= eligibility->implementations[d];
        if ((uint8_t)usable) {
            eligibility->devices |= INCR_BIT(d);
            eligibility->implementations[d] = usable;
            eligibility->workers[w / 64] |= UINT64_C(1) << w % 64;
        } else {
            refused |= INCR_BIT(d);
        }
    }
    eligibility->partial = refused & eligibility->devices;
    if (!eligibility->partial)
        memset(eligibility->workers, 0, sizeof eligibility->workers);
}
