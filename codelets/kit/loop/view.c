#include "codelets/kit/loop/view.h"

#include <limits.h>

static size_t alignment_bytes(cl_command_queue queue)
{
    cl_device_id device = NULL;
    cl_uint bits = UINT_MAX;
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL);
    return bits / CHAR_BIT;
}

/* The queue runs in order, so one piece after another can use the same scratch. */
static cl_int grow(struct incr_scratch *scratch, cl_command_queue queue, size_t size_bytes)
{
    if (scratch->bytes >= size_bytes)
        return CL_SUCCESS;
    if (scratch->memory)
        clReleaseMemObject(scratch->memory);
    cl_context context = NULL;
    cl_int error = CL_SUCCESS;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    scratch->memory = clCreateBuffer(context, CL_MEM_READ_WRITE, size_bytes, NULL, &error);
    scratch->bytes = size_bytes;
    return error;
}

/* NVIDIA's driver crashes in releasing two sub-buffers that overlap. */
static bool may_have_sub_buffer(const struct incr_job *job, int array)
{
    for (int i = 0; i < job->loop->array_count; i++)
        if (i != array && job->places[i].memory == job->places[array].memory)
            return false;
    return true;
}

/* `lead_bytes` come before the part's first. */
static cl_int show_part(struct incr_view *view, cl_command_queue queue, struct incr_job *job,
                        int array, size_t lead_bytes)
{
    struct incr_scratch *scratch = &job->worker->scratch[array];
    const cl_buffer_region region = {view->offset_bytes - lead_bytes,
                                     lead_bytes + view->size_bytes};
    cl_int error = CL_SUCCESS;
    if (region.origin == 0) {
        view->seen = view->memory;
    } else if (view->offset_bytes > lead_bytes && region.origin % alignment_bytes(queue) == 0 &&
               may_have_sub_buffer(job, array)) {
        view->seen =
            clCreateSubBuffer(view->memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
    } else {
        error = grow(scratch, queue, region.size);
        view->seen = scratch->memory;
        view->is_copy = true;
        if (!error && incr_is_read(&job->loop->spec.arrays[array]))
            error = clEnqueueCopyBuffer(queue, view->memory, view->seen, view->offset_bytes,
                                        lead_bytes, view->size_bytes, 0, NULL, NULL);
    }
    return error;
}

cl_int incr_view_open(struct incr_view *view, const struct incr_call *call, struct incr_job *job,
                      int array)
{
    const struct incr_loop_array *self = &job->loop->spec.arrays[array];
    const struct incr_place *place = &job->places[array];
    const struct incr_bytes bytes = place->part.bytes;
    *view = (struct incr_view){.memory = (cl_mem)place->memory,
                               .offset_bytes = place->offset_bytes,
                               .size_bytes = bytes.end - bytes.start};
    const cl_int error = show_part(view, call->queue, job, array, bytes.start - place->part.base);
    view->vector = (struct starpu_vector_interface){.id = STARPU_VECTOR_INTERFACE_ID,
                                                    .ptr = (uintptr_t)view->seen,
                                                    .dev_handle = (uintptr_t)view->seen,
                                                    .nx = incr_size_of(place->part) / self->bytes,
                                                    .elemsize = self->bytes};
    return error;
}

cl_int incr_view_close(const struct incr_view *view, cl_command_queue queue,
                       const struct incr_loop_array *array)
{
    if (!view->is_copy)
        return view->seen == view->memory ? CL_SUCCESS : clReleaseMemObject(view->seen);
    if (!incr_is_written(array))
        return CL_SUCCESS;
    return clEnqueueCopyBuffer(queue, view->seen, view->memory, 0, view->offset_bytes,
                               view->size_bytes, 0, NULL, NULL);
}
