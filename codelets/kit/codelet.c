/* Turns a CPU function and OpenCL source into a StarPU codelet. */
#include "codelets/kit/launch.h"
#include "codelets/kit/message.h"
#include "codelets/kit/model.h"
#include "codelets/kit/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORKER_NAME_BYTES = 128
};

/* Constant once made, except for each device's kernel arguments, which only its worker sets. */
struct kit_codelet {
    struct starpu_codelet codelet; /* first, so that a task's codelet leads here */
    void (*opencl)(struct incr_call *call);
    size_t arg_size;
    bool is_usable[STARPU_MAXOPENCLDEVS];
    struct incr_program programs[STARPU_MAXOPENCLDEVS];
};

static struct incr_call_state start_call(const struct kit_codelet *kit, int devid)
{
    struct incr_call_state state = {
        .program = &kit->programs[devid], .codelet = &kit->codelet, .arg_size = kit->arg_size};
    starpu_opencl_get_queue(devid, &state.call.queue);
    return state;
}

static void run_on_opencl(void *buffers[], void *arg)
{
    const struct kit_codelet *kit = (const struct kit_codelet *)starpu_task_get_current()->cl;
    struct incr_call_state state = start_call(kit, starpu_worker_get_devid(starpu_worker_get_id()));
    state.call.buffers = buffers;
    state.call.arg = arg;
    kit->opencl(&state.call);
    if (state.error)
        STARPU_OPENCL_REPORT_ERROR(state.error);
}

static int can_execute(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    const struct kit_codelet *kit = (const struct kit_codelet *)task->cl;
    (void)implementation;
    return starpu_worker_get_type((int)worker) != STARPU_OPENCL_WORKER ||
           kit->is_usable[starpu_worker_get_devid((int)worker)];
}

static bool has_fp64(int devid)
{
    cl_device_id device = NULL;
    cl_device_fp_config abilities = 0;
    starpu_opencl_get_device(devid, &device);
    clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof abilities, &abilities, NULL);
    return abilities != 0;
}

static cl_int warm_up(const struct kit_codelet *kit, const struct incr_codelet_spec *spec,
                      int devid)
{
    void *zeros = calloc(spec->arg_size + 1, 1);
    if (!zeros)
        return CL_OUT_OF_HOST_MEMORY;
    struct incr_call_state state = start_call(kit, devid);
    state.call.arg = zeros;
    spec->warm_up(&state.call);
    const cl_int error = clFinish(state.call.queue);
    free(zeros);
    return state.error ? state.error : error;
}

/* Returns NULL, or why the device cannot run the codelet. */
static const char *prepare_device(struct kit_codelet *kit, const struct incr_codelet_spec *spec,
                                  int devid, char **log)
{
    struct incr_program *program = &kit->programs[devid];
    if (spec->needs_fp64 && !has_fp64(devid))
        return "it has no double precision";
    if (spec->source) {
        const cl_int error =
            incr_program_build(program, devid, spec->source, spec->build_options, log);
        if (error)
            return *log ? "the kernel does not build" : starpu_opencl_error_string(error);
    }
    if (!spec->opencl && program->kernel_count > 1)
        return "the source has several kernels, and no `opencl` function chooses among them";
    const cl_int error = spec->warm_up ? warm_up(kit, spec, devid) : CL_SUCCESS;
    return error ? starpu_opencl_error_string(error) : NULL;
}

static bool prepare_worker(struct kit_codelet *kit, const struct incr_codelet_spec *spec,
                           int worker)
{
    const int devid = starpu_worker_get_devid(worker);
    char *log = NULL;
    const char *obstacle = prepare_device(kit, spec, devid, &log);
    if (obstacle) {
        char name[WORKER_NAME_BYTES];
        starpu_worker_get_name(worker, name, sizeof name);
        incr_kit_message("%s runs without %s: %s%s%s", spec->name, name, obstacle, log ? "\n" : "",
                         log ? log : "");
    }
    free(log);
    kit->is_usable[devid] = !obstacle;
    return !obstacle;
}

static void add_opencl(struct kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    const int worker_count = (int)starpu_opencl_worker_get_count();
    int usable_count = 0;
    for (int i = 0; i < worker_count; i++)
        usable_count +=
            prepare_worker(kit, spec, starpu_worker_get_by_type(STARPU_OPENCL_WORKER, i));
    if (usable_count == 0)
        return;
    kit->codelet.where |= STARPU_OPENCL;
    kit->codelet.opencl_funcs[0] = run_on_opencl;
    kit->codelet.opencl_flags[0] = STARPU_OPENCL_ASYNC;
    if (usable_count < worker_count)
        kit->codelet.can_execute = can_execute;
}

/* Returns NULL, or what is wrong with the arguments. */
static const char *find_mistake(const struct incr_codelet_spec *spec,
                                struct starpu_codelet *const *codelet)
{
    if (!spec || !codelet)
        return "`spec` and `codelet` must not be NULL";
    if (!spec->name || !*spec->name || strchr(spec->name, '/'))
        return "`name` must be set, and have no '/', since it names the model's file";
    if (!spec->cpu && !spec->source && !spec->opencl)
        return "one of `cpu`, `source` and `opencl` must be set";
    if (spec->source && !spec->opencl && !spec->modes[0])
        return "`modes` is empty, so an `opencl` function must give the kernel's range";
    if (!starpu_is_initialized())
        return "call starpu_init() first";
    return NULL;
}

static struct kit_codelet *allocate_codelet(const struct incr_codelet_spec *spec)
{
    struct starpu_perfmodel *model = incr_model_named(spec->name);
    struct kit_codelet *kit = model ? calloc(1, sizeof *kit) : NULL;
    if (!kit)
        return NULL;
    kit->opencl = spec->opencl ? spec->opencl : incr_launch_elementwise;
    kit->arg_size = spec->arg_size;

    struct starpu_codelet *codelet = &kit->codelet;
    starpu_codelet_init(codelet);
    codelet->name = model->symbol;
    codelet->model = model;
    codelet->where = spec->cpu ? STARPU_CPU : 0;
    codelet->cpu_funcs[0] = spec->cpu;
    for (int i = 0; i < STARPU_NMAXBUFS && spec->modes[i]; i++)
        codelet->modes[codelet->nbuffers++] = spec->modes[i];
    return kit;
}

int incr_codelet_create(const struct incr_codelet_spec *spec, struct starpu_codelet **codelet)
{
    const char *mistake = find_mistake(spec, codelet);
    if (mistake) {
        incr_kit_message("incr_codelet_create: %s", mistake);
        return -EINVAL;
    }
    *codelet = NULL;
    struct kit_codelet *kit = allocate_codelet(spec);
    if (!kit) {
        incr_kit_message("%s: out of memory", spec->name);
        return -ENOMEM;
    }
    if (spec->source || spec->opencl)
        add_opencl(kit, spec);
    if (!kit->codelet.opencl_funcs[0] && !(spec->cpu && starpu_cpu_worker_get_count() > 0)) {
        incr_kit_message("%s: none of StarPU's workers can run it", spec->name);
        incr_codelet_destroy(&kit->codelet);
        return -ENODEV;
    }
    *codelet = &kit->codelet;
    return 0;
}

void incr_codelet_destroy(struct starpu_codelet *codelet)
{
    struct kit_codelet *kit = (struct kit_codelet *)codelet;
    if (!kit)
        return;
    for (size_t devid = 0; devid < STARPU_MAXOPENCLDEVS; devid++)
        incr_program_release(&kit->programs[devid]);
    free(kit);
}
