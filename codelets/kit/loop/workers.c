#include "codelets/kit/loop/workers.h"

#include "codelets/kit/codelet.h"
#include "codelets/kit/loop/kernel.h"
#include "codelets/kit/loop/room.h"
#include "codelets/kit/message.h"
#include "scheduler/estimate/machine.h"
#include "scheduler/starpu/hardware.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>

/* Many kernels count in 32 bits. */
static const double MAX_WORK_ITEMS = 1 << 30;
/* A compute unit hides its latencies with about this many work-items. On an H200, a launch of one
 * group takes as long as one of six or seven groups for each unit. */
static const double UNIT_WORK_ITEMS = 2 * INCR_GROUP_ITEMS, GPU_WORK_ITEMS = 8 * INCR_GROUP_ITEMS;
/* Sending this much takes longer than a launch, however few of the compute units it fills. */
static const double WAVE_BYTES = 16 << 20;

/* In one unit. */
static double work_items(const struct incr_loop *loop)
{
    return fmin((double)loop->unit_items, (double)loop->spec.items) *
           fmax((double)loop->spec.columns, 1);
}

/* The fewest units that fill whole work-groups. Each row of a 2-D range has groups of its own. */
static uint64_t grain_units(const struct incr_loop *loop)
{
    uint64_t units = 1;
    while (!loop->spec.columns && units * loop->unit_items % INCR_GROUP_ITEMS != 0)
        units *= 2;
    return units;
}

/* Fills in the times of the link to `node`, and returns the mean bytes of a unit. */
static double price_transfers(const struct incr_loop *loop, const struct incr_machine *machine,
                              int node, struct incr_traits *traits)
{
    double all_bytes = 0;
    traits->latency_us = fmax(incr_transfer_us(machine, STARPU_MAIN_RAM, node, 0), 1);
    for (int i = 0; i < loop->array_count; i++) {
        const struct incr_loop_array *array = &loop->spec.arrays[i];
        if (!incr_is_split(array))
            continue;
        const double bytes = (double)(loop->extents[i].end - loop->extents[i].start);
        const double there_us = incr_transfer_us(machine, STARPU_MAIN_RAM, node, bytes);
        const double back_us = incr_transfer_us(machine, node, STARPU_MAIN_RAM, bytes);
        *(incr_is_kept(array) ? &traits->move_us : &traits->trip_us) +=
            fmax(incr_is_read(array) ? there_us : 0, incr_is_written(array) ? back_us : 0) /
            (double)loop->units;
        all_bytes += bytes;
    }
    return all_bytes / (double)loop->units;
}

/* `max_units` is 0 if not even one unit fits. */
static struct incr_traits describe_device(const struct incr_loop *loop,
                                          const struct incr_machine *machine,
                                          struct incr_loop_worker *worker)
{
    const struct incr_device_facts hardware = worker->driver->describe(worker->id);
    const starpu_ssize_t total_bytes = starpu_memory_get_total(worker->node);
    worker->buffer_bytes = hardware.buffer_bytes;
    worker->memory_bytes = total_bytes > 0 ? (double)total_bytes : hardware.buffer_bytes;
    worker->grain_units = grain_units(loop);

    struct incr_traits traits = {
        .is_device = true,
        .is_gpu = hardware.is_gpu,
        .max_units =
            (uint64_t)fmin((double)incr_room_for_piece(loop, worker), (double)loop->most_units),
        .grain_units = worker->grain_units};
    const double unit_bytes =
        price_transfers(loop, machine, (int)worker->node % INCR_MAX_NODES, &traits);
    const double wave_items =
        hardware.compute_units * (hardware.is_gpu ? GPU_WORK_ITEMS : UNIT_WORK_ITEMS);
    const double wave_units = fmin(wave_items / work_items(loop), WAVE_BYTES / fmax(unit_bytes, 1));
    traits.wave_units =
        traits.grain_units * (uint64_t)ceil(wave_units / (double)traits.grain_units);
    return traits;
}

/* Of several workers on one device, the first takes part: its pieces must run in order. */
static bool runs_on_device(const struct incr_loop *loop, int id)
{
    for (int d = 0; d < loop->device_count; d++)
        if (loop->workers[d].node == starpu_worker_get_memory_node((unsigned)id))
            return false;
    return ((const struct incr_kit_codelet *)loop->codelet)->buffer_bytes[id] > 0 &&
           loop->device_count < INCR_MAX_DEVICES;
}

static struct incr_loop_worker *next_worker(struct incr_loop *loop, int id)
{
    struct incr_loop_worker *worker = &loop->workers[loop->worker_count];
    *worker = (struct incr_loop_worker){.loop = loop,
                                        .id = id,
                                        .driver = incr_driver_of(id),
                                        .node = starpu_worker_get_memory_node((unsigned)id)};
    for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++)
        worker->jobs[slot] = (struct incr_job){.loop = loop, .worker = worker};
    return worker;
}

static void add_devices(struct incr_loop *loop, const struct incr_machine *machine,
                        struct incr_traits *traits)
{
    for (int id = 0; id < (int)starpu_worker_get_count(); id++) {
        if (!runs_on_device(loop, id))
            continue;
        traits[loop->worker_count] = describe_device(loop, machine, next_worker(loop, id));
        if (traits[loop->worker_count].max_units > 0)
            loop->device_count = ++loop->worker_count;
        else
            incr_kit_message("%s runs without %s device %d: the shared arrays and the smallest "
                             "piece do not fit in it",
                             loop->spec.name,
                             starpu_worker_get_type(id) == STARPU_CUDA_WORKER ? "CUDA" : "OpenCL",
                             starpu_worker_get_devid(id));
    }
}

int incr_loop_find_workers(struct incr_loop *loop)
{
    struct incr_traits traits[STARPU_NMAXWORKERS];
    const int count = (int)starpu_worker_get_count();
    cpu_set_t allowed;
    loop->has_spare_core =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > count;
    loop->most_units = (uint64_t)fmax(MAX_WORK_ITEMS / work_items(loop), 1);
    struct incr_machine *machine = calloc(1, sizeof *machine);
    loop->workers = machine ? calloc((size_t)count, sizeof *loop->workers) : NULL;
    if (loop->workers) {
        incr_hardware_describe(machine);
        add_devices(loop, machine, traits);
    }
    free(machine);
    if (!loop->workers)
        return -ENOMEM;
    for (int id = 0; loop->spec.cpu && id < count; id++) {
        if (starpu_worker_get_type(id) != STARPU_CPU_WORKER)
            continue;
        next_worker(loop, id);
        traits[loop->worker_count++] = (struct incr_traits){.max_units = loop->most_units};
    }
    if (loop->worker_count == 0) {
        incr_kit_message("%s: none of StarPU's workers can run it", loop->spec.name);
        return -ENODEV;
    }
    loop->sizer = incr_sizer_create(loop->units, traits, loop->worker_count);
    return loop->sizer ? 0 : -ENOMEM;
}
