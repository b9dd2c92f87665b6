#include "apps/incr/devices/inventory.h"

#include "apps/common/error.h"
#include "apps/incr/devices/opencl.h"
#include "apps/incr/print.h"

#include <errno.h>
#include <hwloc.h>
#include <starpu_config.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Makers of GPUs, by PCI number. */
static const struct maker {
    unsigned id;
    const char *name, *fix;
} makers[] = {
    {0x10de, "NVIDIA",
     "install nvidia-opencl-icd; in a container, write libnvidia-opencl.so.1 into "
     "/etc/OpenCL/vendors/nvidia.icd"},
    {0x1002, "AMD", "install rocm-opencl-icd or mesa-opencl-icd"},
    {0x8086, "Intel", "install intel-opencl-icd"},
};

enum {
    PCI_DISPLAY_CLASS = 0x03
};

/* StarPU keeps to the cores that it was bound to, as by a batch system. */
static hwloc_topology_t load_topology(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT) != 0 ||
        hwloc_topology_load(topology) != 0)
        incr_fail("hwloc cannot read the machine: %s", strerror(errno));
    hwloc_bitmap_t bound = hwloc_bitmap_alloc();
    if (bound && incr_starpu_setting("STARPU_WORKERS_GETBIND") != 0 &&
        hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc_topology_restrict(topology, bound,
                                HWLOC_RESTRICT_FLAG_REMOVE_CPULESS | HWLOC_RESTRICT_FLAG_ADAPT_IO);
    hwloc_bitmap_free(bound);
    return topology;
}

static int cores_in(hwloc_topology_t topology, hwloc_const_cpuset_t set)
{
    const int cores = hwloc_get_nbobjs_inside_cpuset_by_type(topology, set, HWLOC_OBJ_CORE);
    return cores > 0 ? cores : hwloc_bitmap_weight(set);
}

/* From the most frugal kind to the most powerful. Empty if hwloc knows of none. */
static json_t *kinds_json(hwloc_topology_t topology)
{
    json_t *kinds = json_array();
#if HWLOC_API_VERSION >= 0x00020400
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    for (int k = 0; set && k < hwloc_cpukinds_get_nr(topology, 0); k++) {
        unsigned count = 0;
        struct hwloc_info_s *infos = NULL;
        hwloc_cpukinds_get_info(topology, k, set, NULL, &count, &infos, 0);
        json_t *facts = json_array();
        for (unsigned i = 0; i < count; i++)
            incr_json_append(facts, json_sprintf("%s=%s", infos[i].name, infos[i].value));
        incr_json_append(kinds,
                         json_pack("{si so}", "cores", cores_in(topology, set), "facts", facts));
    }
    hwloc_bitmap_free(set);
#else
    (void)topology;
#endif
    return kinds;
}

static long cpu_workers(long cores, const json_t *devices, json_t *problems)
{
    long workers = incr_starpu_setting("STARPU_NCPU");
    if (workers < 0)
        workers = incr_starpu_setting("STARPU_NCPUS");
    if (workers < 0) {
        const long reserved = incr_starpu_setting("STARPU_RESERVE_NCPU");
        workers = cores - (reserved > 0 ? reserved : 0);
        for (size_t i = 0; i < json_array_size(devices); i++)
            workers -= json_is_true(json_object_get(json_array_get(devices, i), "used"));
    }
    if (workers <= STARPU_MAXCPUS)
        return workers > 0 ? workers : 0;
    incr_json_append(
        problems,
        json_pack("{so so}", "cause",
                  json_sprintf("StarPU was built for %d CPU workers at most, not %ld",
                               STARPU_MAXCPUS, workers),
                  "fix", json_sprintf("configure StarPU with --enable-maxcpus=%ld", workers)));
    return STARPU_MAXCPUS;
}

static bool has_gpu_on_bus(hwloc_topology_t topology, const struct maker *maker)
{
    for (hwloc_obj_t card = NULL; (card = hwloc_get_next_pcidev(topology, card));)
        if (card->attr->pcidev.class_id >> 8 == PCI_DISPLAY_CLASS &&
            card->attr->pcidev.vendor_id == maker->id)
            return true;
    return false;
}

static bool has_gpu_in_opencl(const json_t *devices, const struct maker *maker)
{
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        if (incr_figure_in(device, "vendor_id") == maker->id &&
            strcmp(incr_text_in(device, "type").letters, "cpu") != 0)
            return true;
    }
    return false;
}

json_t *incr_inventory(void)
{
    json_t *devices = json_array(), *problems = json_array();
    incr_add_folder_problem(problems, incr_starpu_folder_fault());
    incr_list_opencl(devices, problems);
    hwloc_topology_t topology = load_topology();
    for (const struct maker *maker = makers; maker < makers + sizeof makers / sizeof *makers;
         maker++)
        if (has_gpu_on_bus(topology, maker) && !has_gpu_in_opencl(devices, maker))
            incr_json_append(
                problems,
                json_pack("{so ss}", "cause",
                          json_sprintf("an %s GPU is on the PCI bus, but no OpenCL driver (ICD) "
                                       "offers it",
                                       maker->name),
                          "fix", maker->fix));

    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const int cores = cores_in(topology, all);
    json_t *cpu =
        json_pack("{ss? si si si so}", "model",
                  package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL, "cores", cores,
                  "threads", hwloc_bitmap_weight(all), "workers",
                  (int)cpu_workers(cores, devices, problems), "kinds", kinds_json(topology));
    hwloc_topology_destroy(topology);
    return json_pack("{so so so}", "cpu", cpu, "opencl", devices, "problems", problems);
}

static void print_cpu(const json_t *cpu)
{
    const json_t *kinds = json_object_get(cpu, "kinds");
    printf("%-8s %s\n", "cpu", incr_text_in(cpu, "model").letters);
    printf("         cores: %.0f, hardware threads: %.0f, kinds of core: %zu\n",
           incr_figure_in(cpu, "cores"), incr_figure_in(cpu, "threads"),
           json_array_size(kinds) ? json_array_size(kinds) : 1);
    for (size_t k = 0; json_array_size(kinds) > 1 && k < json_array_size(kinds); k++)
        printf("         kind %zu: %.0f cores; %s\n", k,
               incr_figure_in(json_array_get(kinds, k), "cores"),
               incr_text_in(json_array_get(kinds, k), "facts").letters);
    printf("         StarPU's CPU workers: %.0f\n", incr_figure_in(cpu, "workers"));
}

static void print_device(const json_t *device)
{
    const struct incr_text name = incr_text_in(device, "name");
    printf("%-8s %s\n", *name.letters ? name.letters : "opencl",
           incr_text_in(device, "model").letters);
    printf("         %s by %s, through %s; %.1f GiB; %s\n", incr_text_in(device, "type").letters,
           incr_text_in(device, "vendor").letters, incr_text_in(device, "platform").letters,
           incr_figure_in(device, "memory_bytes") / (1 << 30),
           json_is_true(json_object_get(device, "fp64")) ? "fp64" : "no fp64");
    if (json_is_true(json_object_get(device, "used")))
        puts("         StarPU will use it, with one core to drive it");
    else
        printf("         not used: %s\n         fix: %s\n", incr_text_in(device, "cause").letters,
               incr_text_in(device, "fix").letters);
}

void incr_inventory_print(const json_t *inventory)
{
    const json_t *devices = json_object_get(inventory, "opencl");
    const json_t *problems = json_object_get(inventory, "problems");
    print_cpu(json_object_get(inventory, "cpu"));
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(json_array_get(devices, i));
    for (size_t i = 0; i < json_array_size(problems); i++)
        printf("problem  %s\n         fix: %s\n",
               incr_text_in(json_array_get(problems, i), "cause").letters,
               incr_text_in(json_array_get(problems, i), "fix").letters);
#if defined STARPU_USE_CUDA && defined STARPU_USE_OPENCL
    const char *cuda_count = getenv("STARPU_NCUDA");
    if (!cuda_count || strcmp(cuda_count, "0") != 0)
        puts("CUDA claims the NVIDIA GPUs: a program with only OpenCL needs STARPU_NCUDA=0.");
#endif
#if defined STARPU_USE_CUDA || defined STARPU_USE_HIP
    puts("This StarPU also drives GPUs through CUDA or HIP: starpu_machine_display lists those.");
#endif
}
