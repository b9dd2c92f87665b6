/* The kit's OpenCL half on a StarPU without OpenCL, so that the same programs link and run. */
#include "codelets/kit/cache.h"
#include "codelets/kit/codelet.h"
#include "codelets/kit/pinned.h"

const struct incr_driver incr_opencl_driver = {0};

int incr_opencl_add(struct incr_kit_codelet *kit, const struct incr_codelet_spec *spec)
{
    (void)kit, (void)spec;
    return 0;
}

void incr_opencl_run(const struct incr_kit_codelet *kit, const struct incr_queue *queue,
                     void *buffers[], void *arg)
{
    (void)kit, (void)queue, (void)buffers, (void)arg;
}

bool incr_cache_covers(const char *source, const char *options)
{
    (void)source, (void)options;
    return true;
}

void incr_opencl_release(struct incr_opencl_part *part)
{
    (void)part;
}

struct incr_mapping *incr_opencl_pin(void *memory, size_t size_bytes)
{
    (void)memory, (void)size_bytes;
    return NULL;
}

struct incr_mapping *incr_opencl_map(size_t size_bytes, size_t pinned_bytes, void **memory)
{
    (void)size_bytes, (void)pinned_bytes, (void)memory;
    return NULL;
}

void incr_opencl_unmap(struct incr_mapping *mapping)
{
    (void)mapping;
}

/* Only an `opencl` function has a call to pass to these two, and none ever runs. */

void incr_launch(struct incr_call *call, const char *kernel, struct incr_range range)
{
    (void)call, (void)kernel, (void)range;
}

cl_kernel incr_kernel(const struct incr_call *call, const char *name)
{
    (void)call, (void)name;
    return NULL;
}
