#include "codelets/grid/device.h"

#include "codelets/kit/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const char prelude[] = {
#include "codelets/grid/prelude.cl.inc"
};

int incr_device_codelet(struct incr_codelet_spec spec, const char *helpers, size_t cell_bytes,
                        struct starpu_codelet **codelet)
{
    char *source = NULL;
    if (spec.source && asprintf(&source, "%s%s\n#line 1\n%s", prelude, helpers, spec.source) < 0) {
        incr_kit_message("%s: out of memory", spec.name);
        return -ENOMEM;
    }
    spec.source = source;
    spec.opencl = source ? spec.opencl : NULL;
    spec.needs_fp64 = cell_bytes == sizeof(double);
    spec.build_options = spec.needs_fp64 ? NULL : "-DINCR_GRID_SINGLE";
    const int status = incr_codelet_create(&spec, codelet);
    if (status == 0)
        (*codelet)->nbuffers = STARPU_VARIABLE_NBUFFERS;
    free(source);
    return status;
}

static cl_int fit_groups(const struct incr_call *call, cl_kernel kernel, size_t *local)
{
    cl_device_id device = NULL;
    size_t most = 0;
    cl_int error =
        clGetCommandQueueInfo(call->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    if (!error)
        error = clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                         &most, NULL);
    while (!error && local[0] * local[1] > most)
        local[local[1] > 1 ? 1 : 0] /= 2;
    return error;
}

cl_int incr_device_launch(const struct incr_call *call, const char *kernel,
                          const struct incr_argument *arguments, size_t argument_count,
                          struct incr_range range)
{
    cl_kernel handle = incr_kernel(call, kernel);
    cl_int error = handle ? fit_groups(call, handle, range.local) : CL_INVALID_KERNEL_NAME;
    for (cl_uint i = 0; !error && i < argument_count; i++)
        error = clSetKernelArg(handle, i, arguments[i].size_bytes, arguments[i].value);
    if (error)
        return error;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const size_t group = range.local[axis];
        range.global[axis] = (range.global[axis] + group - 1) / group * group;
    }
    return clEnqueueNDRangeKernel(call->queue, handle, INCR_AXES, NULL, range.global, range.local,
                                  0, NULL, NULL);
}

cl_mem incr_device_memory(const struct incr_call *call, int buffer)
{
    return call->buffers ? (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(call->buffers[buffer]) : NULL;
}

struct incr_grid_box incr_box_of(const struct incr_tile *tile, const struct incr_region *region)
{
    struct incr_grid_box box = {.start = incr_index_of(&tile->layout, region->first),
                                .step = (int64_t)tile->steps_begun};
    for (int axis = 0; axis < INCR_AXES; axis++) {
        box.first[axis] = region->first[axis];
        box.count[axis] = region->count[axis];
        box.stride[axis] = tile->layout.stride[axis];
    }
    return box;
}
