#include "apps/incr/devices/inventory.h"

#include "apps/common/error.h"
#include "apps/incr/devices/opencl.h"
#include "apps/incr/devices/starpu.h"
#include "apps/incr/places.h"
#include "apps/incr/print.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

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
    PCI_DISPLAY_CLASS = 0x03,
    MAX_QUOTED_LINES = 3
};

/* Of the cores that we were bound to, as by a batch system. */
static hwloc_topology_t load_topology(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT) != 0 ||
        hwloc_topology_load(topology) != 0)
        incr_fail("hwloc cannot read the machine: %s", strerror(errno));
    hwloc_bitmap_t bound = hwloc_bitmap_alloc();
    if (bound && hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_PROCESS) == 0)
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

static void quote_starpu(FILE *log, json_t *problems)
{
    char line[512];
    for (rewind(log);
         json_array_size(problems) < MAX_QUOTED_LINES && fgets(line, sizeof line, log);)
        if (strstr(line, "Warning") || strstr(line, "Error") || strstr(line, "path '"))
            incr_add_problem(problems, incr_json_text(incr_printable(strtok(line, "\n")).letters),
                             "as StarPU says");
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

/* Counts the CPU workers, and lists each device that OpenCL does not drive. */
static int sort_workers(const json_t *workers, json_t *others)
{
    int cpus = 0;
    for (size_t w = 0; w < json_array_size(workers); w++) {
        json_t *worker = json_array_get(workers, w);
        const struct incr_text kind = incr_text_in(worker, "kind");
        const json_t *last = json_array_get(others, json_array_size(others) - 1);
        if (strcmp(kind.letters, "cpu") == 0)
            cpus++;
        else if (strcmp(kind.letters, "opencl") != 0 &&
                 !json_equal(json_object_get(last, "name"), json_object_get(worker, "name")))
            json_array_append(others, worker);
    }
    return cpus;
}

static json_t *inventory_of(const json_t *workers, FILE *log)
{
    json_t *devices = json_array(), *others = json_array(), *problems = json_array();
    quote_starpu(log, problems);
    if (!workers)
        incr_add_problem(problems, json_string("StarPU could not start"),
                         "if it cannot write to its folder, " INCR_MOVE_STARPU_FOLDER);
    incr_list_opencl(workers, devices, problems);
    hwloc_topology_t topology = load_topology();
    for (const struct maker *maker = makers; maker < makers + sizeof makers / sizeof *makers;
         maker++)
        if (has_gpu_on_bus(topology, maker) && !has_gpu_in_opencl(devices, maker))
            incr_add_problem(
                problems,
                json_sprintf("an %s GPU is on the PCI bus, but no OpenCL driver (ICD) offers it",
                             maker->name),
                maker->fix);

    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const int cores = cores_in(topology, all);
    json_t *cpu = json_pack("{ss? si si si so}", "model",
                            package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL,
                            "cores", cores, "threads", hwloc_bitmap_weight(all), "workers",
                            sort_workers(workers, others), "kinds", kinds_json(topology));
    hwloc_topology_destroy(topology);
    return json_pack("{so so so so}", "cpu", cpu, "opencl", devices, "others", others, "problems",
                     problems);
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

static void print_text(const json_t *inventory)
{
    const json_t *others = json_object_get(inventory, "others");
    const json_t *devices = json_object_get(inventory, "opencl");
    const json_t *problems = json_object_get(inventory, "problems");
    print_cpu(json_object_get(inventory, "cpu"));
    for (size_t i = 0; i < json_array_size(others); i++)
        printf("%-8s %s\n         StarPU will use it\n",
               incr_text_in(json_array_get(others, i), "name").letters,
               incr_text_in(json_array_get(others, i), "model").letters);
    for (size_t i = 0; i < json_array_size(devices); i++)
        print_device(json_array_get(devices, i));
    for (size_t i = 0; i < json_array_size(problems); i++)
        printf("problem  %s\n         fix: %s\n",
               incr_text_in(json_array_get(problems, i), "cause").letters,
               incr_text_in(json_array_get(problems, i), "fix").letters);
}

static void print_inventory(const json_t *workers, FILE *log, bool json)
{
    json_t *inventory = inventory_of(workers, log);
    (json ? incr_print_json : print_text)(inventory);
    json_decref(inventory);
}

/* A child starts StarPU and prints. If StarPU aborts it, the rest is still worth printing. */
void incr_print_inventory(bool json)
{
    const struct incr_place library = incr_find_library("libstarpu-incremental.so", ".");
    FILE *log = fdopen(memfd_create("log", 0), "a+");
    signal(SIGCHLD, SIG_DFL);
    const pid_t child = log ? fork() : -1;
    if (child < 0)
        incr_fail("cannot start StarPU: %s", strerror(errno));
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        print_inventory(incr_starpu_workers(library.path), log, json);
        _Exit(fflush(stdout) != 0);
    }
    int status = 1;
    if (waitpid(child, &status, 0) != child || status != 0)
        print_inventory(NULL, log, json);
    fclose(log);
}
