/* StarPU's own choice is repeated here, so that each refusal can be given its cause. */
#include "config.h"

#include "apps/incr/devices/opencl.h"

#include "apps/incr/print.h"

#include <starpu_config.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

long incr_starpu_setting(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text ? strtol(text, NULL, 10) : -1;
}

static void add_problem(json_t *problems, json_t *cause, const char *fix)
{
    incr_json_append(problems, json_pack("{so ss}", "cause", cause, "fix", fix));
}

bool incr_add_folder_problem(json_t *problems, struct incr_folder_fault fault)
{
    if (!fault.cause)
        return false;
    add_problem(problems, incr_json_text(fault.cause), fault.fix);
    free(fault.cause);
    return true;
}

#ifndef INCR_HAVE_OPENCL
void incr_list_opencl(json_t *devices, json_t *problems)
{
    (void)devices;
    add_problem(problems, json_string("this incr was built without OpenCL"),
                "install ocl-icd-opencl-dev and run scripts/setup again");
}
#else

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#ifdef STARPU_USE_OPENCL
static const int starpu_device_limit = STARPU_MAXOPENCLDEVS;
#else
static const int starpu_device_limit = 0;
#endif

enum {
    MAX_PLATFORMS = 32,
    MAX_DEVICES = 64,
    STARPU_PLATFORM_LIMIT = 4
};

struct verdict {
    int number; /* StarPU's, or -1 */
    const char *cause, *fix;
};

/* StarPU numbers the devices of the types that it wants, in the order of the platforms. */
static struct verdict number_device(cl_device_type type, cl_uint platform, int *numbered)
{
    const bool cpu = type & CL_DEVICE_TYPE_CPU;
    const bool only_cpus = incr_starpu_setting("STARPU_OPENCL_ONLY_ON_CPUS") > 0;
    if (!starpu_device_limit)
        return (struct verdict){-1, "this StarPU was built without OpenCL",
                                "install ocl-icd-opencl-dev and build StarPU again"};
    if (platform >= STARPU_PLATFORM_LIMIT)
        return (struct verdict){-1, "StarPU looks at the first 4 platforms only",
                                "point OCL_ICD_VENDORS at a folder with fewer .icd files"};
    if (cpu && !only_cpus && incr_starpu_setting("STARPU_OPENCL_ON_CPUS") <= 0)
        return (struct verdict){-1, "it is a CPU device, which would compete with the CPU workers",
                                "set STARPU_OPENCL_ON_CPUS=1"};
    if (!cpu && only_cpus)
        return (struct verdict){-1, "only CPU devices are wanted",
                                "unset STARPU_OPENCL_ONLY_ON_CPUS"};
    if (!cpu && !(type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR)))
        return (struct verdict){-1, "it is a custom device, which runs only built-in kernels",
                                "none"};
    if (*numbered >= starpu_device_limit)
        return (struct verdict){-1, "StarPU was built for fewer OpenCL devices",
                                "configure StarPU with a higher --enable-maxopencldev"};
    return (struct verdict){(*numbered)++, NULL, NULL};
}

/* The device's place in StarPU's order of preference, or -1 if it has none. */
static int place_of(int number)
{
    const char *list = getenv("STARPU_WORKERS_OPENCLID");
    if (!list)
        return number;
    for (int place = 0;; place++) {
        char *end;
        const long listed = strtol(list, &end, 10);
        if (end == list)
            return -1;
        if (listed == number)
            return place;
        list = end + strspn(end, " ,");
    }
}

static struct verdict apply_selection(int number)
{
    const long wanted = incr_starpu_setting("STARPU_NOPENCL");
    if (place_of(number) < 0)
        return (struct verdict){number, "STARPU_WORKERS_OPENCLID does not list it",
                                "add its number there, or unset that variable"};
    if (wanted >= 0 && place_of(number) >= wanted)
        return (struct verdict){number, "STARPU_NOPENCL allows too few devices",
                                "raise or unset STARPU_NOPENCL"};
    return (struct verdict){number, NULL, NULL};
}

static struct incr_text device_text(cl_device_id device, cl_device_info what)
{
    struct incr_text text = {""};
    clGetDeviceInfo(device, what, sizeof text.letters - 1, text.letters, NULL);
    return text;
}

static json_t *device_json(cl_device_id device, const char *platform_name, cl_uint platform,
                           int *numbered)
{
    cl_device_type type = 0;
    cl_ulong memory_bytes = 0;
    cl_device_fp_config fp64 = 0;
    cl_uint vendor_id = 0;
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_bytes, &memory_bytes, NULL);
    clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof fp64, &fp64, NULL);
    clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor_id, &vendor_id, NULL);
    struct verdict verdict = number_device(type, platform, numbered);
    if (verdict.number >= 0)
        verdict = apply_selection(verdict.number);
    const char *other_type = type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
    return json_pack("{so ss ss sI ss ss sI sb sb ss? ss?}", "name",
                     verdict.number < 0 ? json_null() : json_sprintf("opencl%d", verdict.number),
                     "model", device_text(device, CL_DEVICE_NAME).letters, "vendor",
                     device_text(device, CL_DEVICE_VENDOR).letters, "vendor_id",
                     (json_int_t)vendor_id, "platform", platform_name, "type",
                     type & CL_DEVICE_TYPE_CPU ? "cpu" : other_type, "memory_bytes",
                     (json_int_t)memory_bytes, "fp64", fp64 != 0, "used", !verdict.cause, "cause",
                     verdict.cause, "fix", verdict.fix);
}

void incr_list_opencl(json_t *devices, json_t *problems)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    if (!platform_count)
        add_problem(problems, json_string("no OpenCL driver (ICD) is installed, or none loads"),
                    "install the vendor's, or pocl-opencl-icd for CPUs; the loader reads "
                    "/etc/OpenCL/vendors, or else OCL_ICD_VENDORS");
    int numbered = 0;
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
        const bool explained = strcmp(name.letters, "Portable Computing Language") == 0 &&
                               incr_add_folder_problem(problems, incr_pocl_folder_fault());
        if (!count && !explained)
            add_problem(problems, json_sprintf("the platform '%s' has no device", name.letters),
                        "check its kernel driver, and that your job and your groups (render, "
                        "video) may use the device");
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++)
            incr_json_append(devices, device_json(found[d], name.letters, p, &numbered));
    }
}
#endif
