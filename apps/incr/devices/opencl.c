#include "config.h"

#include "apps/incr/devices/opencl.h"

#include "apps/incr/devices/starpu.h"
#include "apps/incr/print.h"

#include <stdlib.h>
#include <string.h>

void incr_add_problem(json_t *problems, json_t *cause, const char *fix)
{
    incr_json_append(problems, json_pack("{so ss}", "cause", cause, "fix", fix));
}

#ifndef INCR_HAVE_OPENCL
void incr_list_opencl(const json_t *workers, json_t *devices, json_t *problems)
{
    (void)workers, (void)devices;
    incr_add_problem(problems, json_string("this incr was built without OpenCL"),
                     "install ocl-icd-opencl-dev and run scripts/setup again");
}
#else

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 64,
    NVIDIA = 0x10de
};

struct reason {
    const char *cause, *fix;
};

static bool has_worker(const json_t *workers, const char *key, const char *value)
{
    size_t w = 0;
    while (w < json_array_size(workers) &&
           strcmp(incr_text_in(json_array_get(workers, w), key).letters, value) != 0)
        w++;
    return w < json_array_size(workers);
}

/* StarPU gives none, so this is the likeliest. */
static struct reason reason_unused(const json_t *workers, int number, cl_device_type type,
                                   cl_uint vendor_id)
{
    const bool is_cpu = type & CL_DEVICE_TYPE_CPU, only_cpus = getenv("STARPU_OPENCL_ONLY_ON_CPUS");
    if (!workers)
        return (struct reason){"StarPU could not start", "see the problem below"};
    if (number < 0 && is_cpu && !only_cpus && !getenv("STARPU_OPENCL_ON_CPUS"))
        return (struct reason){"it is a CPU device, which would compete with the CPU workers",
                               "set STARPU_OPENCL_ON_CPUS=1"};
    if (number < 0 && !is_cpu && only_cpus)
        return (struct reason){"only CPU devices are wanted", "unset STARPU_OPENCL_ONLY_ON_CPUS"};
    if (vendor_id == NVIDIA && has_worker(workers, "kind", "cuda"))
        return (struct reason){"CUDA claims NVIDIA's GPUs",
                               "for a program with only OpenCL kernels, set STARPU_NCUDA=0"};
    if (getenv("STARPU_NOPENCL") || getenv("STARPU_WORKERS_OPENCLID"))
        return (struct reason){"STARPU_NOPENCL or STARPU_WORKERS_OPENCLID leaves it out",
                               "change or unset them"};
    return (struct reason){"StarPU was built without OpenCL, or for fewer devices or platforms",
                           "install ocl-icd-opencl-dev, and build StarPU with "
                           "--enable-maxopencldev; or point OCL_ICD_VENDORS at fewer .icd files"};
}

static struct incr_text device_text(cl_device_id device, cl_device_info what)
{
    struct incr_text text = {""};
    clGetDeviceInfo(device, what, sizeof text.letters - 1, text.letters, NULL);
    return text;
}

static json_t *device_json(cl_device_id device, const char *platform_name, const json_t *workers)
{
    cl_device_type type = 0;
    cl_ulong memory_bytes = 0;
    cl_device_fp_config fp64 = 0;
    cl_uint vendor_id = 0;
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_bytes, &memory_bytes, NULL);
    clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof fp64, &fp64, NULL);
    clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor_id, &vendor_id, NULL);
    const int number = incr_starpu_opencl_number(device);
    json_t *name = number < 0 ? json_null() : json_sprintf("opencl%d", number);
    const struct reason verdict =
        number >= 0 && has_worker(workers, "name", json_string_value(name))
            ? (struct reason){0}
            : reason_unused(workers, number, type, vendor_id);
    const char *other_type = type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
    return json_pack("{so ss ss sI ss ss sI sb sb ss? ss?}", "name", name, "model",
                     device_text(device, CL_DEVICE_NAME).letters, "vendor",
                     device_text(device, CL_DEVICE_VENDOR).letters, "vendor_id",
                     (json_int_t)vendor_id, "platform", platform_name, "type",
                     type & CL_DEVICE_TYPE_CPU ? "cpu" : other_type, "memory_bytes",
                     (json_int_t)memory_bytes, "fp64", fp64 != 0, "used", !verdict.cause, "cause",
                     verdict.cause, "fix", verdict.fix);
}

void incr_list_opencl(const json_t *workers, json_t *devices, json_t *problems)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    if (!platform_count)
        incr_add_problem(problems,
                         json_string("no OpenCL driver (ICD) is installed, or none loads"),
                         "install the vendor's, or pocl-opencl-icd for CPUs; the loader reads "
                         "/etc/OpenCL/vendors, or else OCL_ICD_VENDORS");
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        struct incr_text name = {""};
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof name.letters - 1, name.letters,
                          NULL);
        if (strcmp(name.letters, "SOCL Platform") == 0) /* StarPU itself, posing as a driver */
            continue;
        cl_device_id found[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, found, &count) != 0)
            count = 0;
        if (!count)
            incr_add_problem(
                problems, json_sprintf("the platform '%s' has no device", name.letters),
                strcmp(name.letters, "Portable Computing Language") == 0
                    ? "PoCL needs a cache that it can write: set XDG_CACHE_HOME or POCL_CACHE_DIR"
                    : "check its kernel driver, and that your job and your groups (render, video) "
                      "may use the device");
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++)
            incr_json_append(devices, device_json(found[d], name.letters, workers));
    }
}
#endif
