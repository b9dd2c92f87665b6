#include "codelets/kit/program.h"

#include "codelets/kit/cache.h"

#include <stdlib.h>
#include <string.h>

struct build {
    cl_context context;
    cl_device_id device;
    const char *source;
    const char *options;
    bool is_cached;
    uint64_t key;
};

static cl_program load_cached(const struct build *build)
{
    size_t size_bytes = 0;
    unsigned char *binary = incr_cache_load(build->key, &size_bytes);
    if (!binary)
        return NULL;
    const unsigned char *binaries[] = {binary};
    cl_program handle = clCreateProgramWithBinary(build->context, 1, &build->device, &size_bytes,
                                                  binaries, NULL, NULL);
    free(binary);
    if (handle && clBuildProgram(handle, 1, &build->device, build->options, NULL, NULL)) {
        clReleaseProgram(handle);
        return NULL;
    }
    return handle;
}

static void store_cached(const struct build *build, cl_program handle)
{
    size_t size_bytes = 0;
    clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof size_bytes, &size_bytes, NULL);
    unsigned char *binary = size_bytes ? malloc(size_bytes) : NULL;
    if (binary && !clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        incr_cache_store(build->key, binary, size_bytes);
    free(binary);
}

static char *read_log(cl_program handle, cl_device_id device)
{
    size_t size_bytes = 0;
    clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size_bytes);
    char *log = calloc(size_bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_LOG, size_bytes, log, NULL);
    return log;
}

static cl_int compile(const struct build *build, cl_program *handle, char **log)
{
    cl_int error = CL_SUCCESS;
    const char *sources[] = {build->source};
    *handle = clCreateProgramWithSource(build->context, 1, sources, NULL, &error);
    if (error)
        return error;
    error = clBuildProgram(*handle, 1, &build->device, build->options, NULL, NULL);
    if (error)
        *log = read_log(*handle, build->device);
    else if (build->is_cached)
        store_cached(build, *handle);
    return error;
}

static cl_int create_kernel(struct incr_program *program, const char *name)
{
    cl_int error = CL_OUT_OF_HOST_MEMORY;
    struct incr_named_kernel *entry = &program->kernels[program->kernel_count++];
    entry->name = strdup(name);
    if (entry->name)
        entry->kernel = clCreateKernel(program->handle, name, &error);
    return error;
}

static cl_int create_kernels(struct incr_program *program)
{
    size_t count = 0;
    size_t names_bytes = 0;
    clGetProgramInfo(program->handle, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (count == 0)
        return CL_INVALID_KERNEL_NAME;
    clGetProgramInfo(program->handle, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &names_bytes);
    char *names = calloc(names_bytes + 1, 1);
    program->kernels = calloc(count, sizeof *program->kernels);
    cl_int error = CL_OUT_OF_HOST_MEMORY;
    if (names && program->kernels)
        error =
            clGetProgramInfo(program->handle, CL_PROGRAM_KERNEL_NAMES, names_bytes, names, NULL);
    for (char *rest = names; !error && rest && program->kernel_count < count;)
        error = create_kernel(program, strsep(&rest, ";"));
    free(names);
    return error;
}

cl_int incr_program_build(struct incr_program *program, int devid, const char *source,
                          const char *options, char **log)
{
    struct build build = {.source = source, .options = options ? options : ""};
    starpu_opencl_get_context(devid, &build.context);
    starpu_opencl_get_device(devid, &build.device);
    build.is_cached = incr_cache_covers(source, build.options);
    build.key = incr_cache_key(build.device, source, build.options);

    *log = NULL;
    program->handle = build.is_cached ? load_cached(&build) : NULL;
    const cl_int error = program->handle ? CL_SUCCESS : compile(&build, &program->handle, log);
    return error ? error : create_kernels(program);
}

cl_kernel incr_program_kernel(const struct incr_program *program, const char *name)
{
    for (size_t i = 0; i < program->kernel_count; i++)
        if (strcmp(program->kernels[i].name, name) == 0)
            return program->kernels[i].kernel;
    return NULL;
}

void incr_program_release(struct incr_program *program)
{
    for (size_t i = 0; i < program->kernel_count; i++) {
        if (program->kernels[i].kernel)
            clReleaseKernel(program->kernels[i].kernel);
        free(program->kernels[i].name);
    }
    free(program->kernels);
    if (program->handle)
        clReleaseProgram(program->handle);
    *program = (struct incr_program){0};
}
