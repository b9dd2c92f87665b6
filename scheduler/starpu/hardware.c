#include "scheduler/starpu/hardware.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <starpu.h>
#include <stdio.h>
#include <string.h>

/* For a link that StarPU has no figure for: a PCI Express bus. */
static const double USUAL_BYTES_PER_US = 10e3, USUAL_LATENCY_US = 10;

/* Performance and efficiency cores are different devices. */
static int cpu_kind_of(int worker)
{
    int kind = 0;
#if defined STARPU_HAVE_HWLOC && HWLOC_API_VERSION >= 0x00020400
    hwloc_topology_t topology = starpu_get_hwloc_topology();
    const int binding = starpu_worker_get_bindid(worker);
    if (topology && binding >= 0 && hwloc_cpukinds_get_nr(topology, 0) > 1) {
        const struct hwloc_obj *unit = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, binding);
        kind = unit ? hwloc_cpukinds_get_by_cpuset(topology, unit->cpuset, 0) : 0;
    }
#else
    (void)worker;
#endif
    return kind > 0 ? kind : 0;
}

/* Which of the cores share a last cache, and a NUMA node. */
static void locate_core(int worker, struct incr_worker *self)
{
#if defined STARPU_HAVE_HWLOC && HWLOC_API_VERSION >= 0x00020400
    hwloc_topology_t topology = starpu_get_hwloc_topology();
    const int binding = starpu_worker_get_bindid(worker);
    const struct hwloc_obj *unit =
        topology && binding >= 0 ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, binding) : NULL;
    self->numa = unit ? hwloc_bitmap_first(unit->nodeset) : 0;
    for (const struct hwloc_obj *above = unit; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type))
            self->cache = above->logical_index;
#else
    (void)worker, (void)self;
#endif
}

/* StarPU names a worker "CUDA 0.0 (MAKER'S NAME 79.2 GiB ADDRESS)", or the like. Accelerators are
 * of one model if they have the same type, and the same text from the bracket to the size. */
static int model_of(int worker)
{
    char name[256] = "";
    starpu_worker_get_name(worker, name, sizeof name);
    const char *end = strstr(name, " GiB");
    unsigned hash = starpu_worker_get_type(worker);
    for (const char *letter = strchr(name, '('); letter && *letter && letter != end; letter++)
        hash = 31 * hash + (unsigned char)*letter;
    return hash % INT_MAX;
}

/* Workers share a device if they are of one type, on one memory node, and have the same unit: the
 * kind of core, or the accelerator's number. */
static int device_for(struct incr_machine *machine, int *units, int worker)
{
    const int type = starpu_worker_get_type(worker);
    const int node = starpu_worker_get_memory_node(worker) % INCR_MAX_NODES;
    const bool accelerator = type != STARPU_CPU_WORKER;
    const int unit = accelerator ? starpu_worker_get_devid(worker) : cpu_kind_of(worker);
    int same_type = -1;
    for (int d = 0; d < machine->device_count; d++) {
        if (machine->devices[d].kind != type)
            continue;
        if (machine->devices[d].node == node && units[d] == unit)
            return d;
        same_type = d;
    }
    /* On a huge machine the last few places are kept for further types of worker. */
    if (same_type >= 0 && machine->device_count >= INCR_MAX_DEVICES - 4)
        return same_type;
    units[machine->device_count] = unit;
    const int device = incr_machine_add_device(machine, type, node, accelerator);
    machine->devices[device].core_kind = accelerator ? 0 : unit;
    if (accelerator) {
        machine->devices[device].model = model_of(worker);
        machine->nodes[node].capacity_bytes = fmax(0, starpu_memory_get_total(node));
    }
    return device;
}

static struct incr_link link_between(int from, int to)
{
    const double bytes_per_us = starpu_transfer_bandwidth(from, to);
    const double latency_us = starpu_transfer_latency(from, to);
    return (struct incr_link){
        .latency_us = isfinite(latency_us) && latency_us >= 0 ? latency_us : USUAL_LATENCY_US,
        .us_per_byte =
            1 / (isfinite(bytes_per_us) && bytes_per_us > 0 ? bytes_per_us : USUAL_BYTES_PER_US)};
}

void incr_hardware_describe(struct incr_machine *machine)
{
    int units[INCR_MAX_DEVICES] = {0};
    for (unsigned w = 0; w < starpu_worker_get_count(); w++)
        locate_core(
            w, &machine->workers[incr_machine_add_worker(machine, device_for(machine, units, w))]);

    machine->node_count = fmin(starpu_memory_nodes_get_count(), INCR_MAX_NODES);
    for (int from = 0; from < machine->node_count; from++)
        for (int to = 0; to < machine->node_count; to++)
            if (from != to)
                machine->links[from][to] = link_between(from, to);
}

void incr_hardware_label(const struct incr_machine *machine, int device, struct incr_label *label)
{
    const struct incr_device *self = &machine->devices[device];
    int worker = 0, ordinal = 0, of_kind = 0;
    while (machine->workers[worker].device != device)
        worker++;
    for (int d = 0; d < machine->device_count; d++) {
        of_kind += machine->devices[d].kind == self->kind;
        ordinal += machine->devices[d].kind == self->kind && d < device;
    }

    /* StarPU spells a type as "OPENCL" in 1.4 and as "STARPU_OPENCL_WORKER" in 1.3. */
    const char *type = starpu_worker_get_type_as_string(self->kind);
    type += strncmp(type, "STARPU_", 7) ? 0 : 7;
    const char *suffix = strstr(type, "_WORKER");
    snprintf(label->kind, sizeof label->kind, "%.*s", suffix ? (int)(suffix - type) : 15, type);
    for (char *letter = label->kind; *letter; letter++)
        *letter = tolower(*letter);

    label->number = self->accelerator ? starpu_worker_get_devid(worker) : ordinal;
    if (self->accelerator || of_kind > 1)
        snprintf(label->name, sizeof label->name, "%s%d", label->kind, label->number);
    else
        snprintf(label->name, sizeof label->name, "%s", label->kind);
    if (self->accelerator)
        starpu_worker_get_name(worker, label->model, sizeof label->model);
    else
        snprintf(label->model, sizeof label->model, "%d core%s", self->workers,
                 self->workers > 1 ? "s" : "");
}
