/* A codelet on StarPU's OpenCL workers. */
#include "codelets/kit/codelet.h"
#include "codelets/kit/launch.h"
#include "codelets/kit/message.h"
#include "codelets/kit/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORKER_NAME_BYTES = 128
};

/* Constant once made, except for each device's kernel arguments, which only its worker sets. */
struct incr_opencl_part {
    void (*launch)(struct incr_call *call);
    size_t arg_size;
    struct incr_program programs[STARPU_MAXOPENCLDEVS];
};

static struct incr_call_state start_call(const struct incr_kit_codelet *kit, int devid)
{
    struct incr_call_state state = {.program = &kit->opencl->programs[devid],
                                    .codelet = &kit->codelet,
                                    .arg_size = kit->opencl->arg_size};
    starpu_opencl_get_queue(devid, &state.call.queue);
    return state;
}

void incr_opencl_run(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                     void *buffers[], void *arg)
{
    struct incr_call_state state = start_call(kit, queue->devid);
    state.call.buffers = buffers;
    state.call.arg = arg;
    kit->opencl->launch(&state.call);
    if (state.error)
        STARPU_OPENCL_REPORT_ERROR(state.error);
}

static bool has_fp64(int devid)
{
    cl_device_id device = NULL;
    cl_device_fp_config abilities = 0;
    starpu_opencl_get_device(devid, &device);
    clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof abilities, &abilities, NULL);
    return abilities != 0;
}

static cl_int warm_up(const struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec,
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
static const char *prepare_device(struct incr_kit_codelet *kit,
                                  const struct incr_codelet_spec *spec, int devid, char **log)
{
    struct incr_program *program = &kit->opencl->programs[devid];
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

static void prepare_worker(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec,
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
    const char *strict = getenv("INCR_STRICT");
    if (log && strict && strcmp(strict, "1") == 0) {
        incr_kit_message("stopping, since INCR_STRICT is 1");
        exit(EXIT_FAILURE);
    }
    free(log);
    if (obstacle)
        return;
    kit->codelet.where |= STARPU_OPENCL;
    kit->buffer_bytes[worker] = incr_opencl_driver.describe(worker).buffer_bytes;
}

int incr_opencl_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    kit->opencl = calloc(1, sizeof *kit->opencl);
    if (!kit->opencl)
        return -ENOMEM;
    kit->opencl->launch = spec->opencl ? spec->opencl : incr_launch_elementwise;
    kit->opencl->arg_size = spec->arg_size;
    kit->arg_size = spec->opencl ? 0 : spec->arg_size;
    for (int i = 0; i < (int)starpu_opencl_worker_get_count(); i++)
        prepare_worker(kit, spec, starpu_worker_get_by_type(STARPU_OPENCL_WORKER, i));
    return 0;
}

void incr_opencl_release(struct incr_opencl_part *part)
{
    for (size_t devid = 0; part && devid < STARPU_MAXOPENCLDEVS; devid++)
        incr_program_release(&part->programs[devid]);
    free(part);
}
