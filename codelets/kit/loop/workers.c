#include "codelets/kit/loop/workers.h"

#include "codelets/kit/loop/kernel.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* StarPU's vectors, and many kernels, count in 32 bits. */
static const double MAX_WORK_ITEMS = 1 << 30;
/* Of a device's memory. Parcels pass their part by one piece at most, and two more pieces are on
 * their way through. */
static const double PIECE_OF_MEMORY = 1.0 / 8, PARCELS_OF_MEMORY = 0.6;
/* A compute unit hides its latencies with about this many work-items. On an H200, a launch of one
 * group takes as long as one of six groups for each unit. */
static const double UNIT_WORK_ITEMS = 2 * INCR_GROUP_ITEMS, GPU_WORK_ITEMS = 6 * INCR_GROUP_ITEMS;
/* Sending this much takes longer than a launch, however few of the compute units it fills. */
static const double WAVE_BYTES = 16 << 20;

/* What a loop asks of a device's memory. */
struct demand {
    double fixed_bytes;        /* shared and reduced arrays */
    double largest_bytes;      /* one of those */
    double unit_bytes;         /* split arrays */
    double largest_unit_bytes; /* one of those */
    bool keeps;
};

static double unit_items(const struct incr_loop *loop)
{
    return fmin((double)loop->unit_items, (double)loop->spec.items);
}

/* In one unit. */
static double work_items(const struct incr_loop *loop)
{
    return unit_items(loop) * fmax((double)loop->spec.columns, 1);
}

static struct demand find_demand(const struct incr_loop *loop)
{
    struct demand demand = {0};
    for (int i = 0; i < loop->array_count; i++) {
        const struct incr_loop_array *array = &loop->spec.arrays[i];
        if (incr_is_split(array)) {
            const double bytes = (double)array->bytes * unit_items(loop);
            demand.unit_bytes += bytes;
            demand.largest_unit_bytes = fmax(demand.largest_unit_bytes, bytes);
            demand.keeps |= array->flags & INCR_KEEP;
        } else {
            const bool is_reduced = incr_is_reduced(array);
            const double bytes =
                (double)(is_reduced ? incr_partial_bytes(loop, array, true) : array->bytes);
            demand.fixed_bytes += bytes * (is_reduced ? INCR_DEVICE_DEPTH : 1);
            demand.largest_bytes = fmax(demand.largest_bytes, bytes);
        }
    }
    return demand;
}

/* The fewest units that fill whole work-groups. Each row of a 2-D range has groups of its own. */
static uint64_t grain_units(const struct incr_loop *loop)
{
    uint64_t units = 1;
    while (!loop->spec.columns && units * loop->unit_items % INCR_GROUP_ITEMS != 0)
        units *= 2;
    return units;
}

/* `max_units` is 0 if not even one unit fits. */
static struct incr_traits describe_device(const struct incr_loop *loop, int worker)
{
    cl_device_id device = NULL;
    cl_device_type type = 0;
    cl_uint compute_units = 1;
    cl_ulong buffer_bytes = 0;
    starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof compute_units, &compute_units,
                    NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof buffer_bytes, &buffer_bytes, NULL);

    const struct demand demand = find_demand(loop);
    const unsigned node = starpu_worker_get_memory_node((unsigned)worker);
    const starpu_ssize_t total_bytes = starpu_memory_get_total(node);
    const double spare_bytes =
        (total_bytes > 0 ? (double)total_bytes : (double)buffer_bytes) - demand.fixed_bytes;
    const double memory_units = spare_bytes / fmax(demand.unit_bytes, 1);
    const double possible_units =
        fmin(fmin(memory_units / INCR_DEVICE_DEPTH, MAX_WORK_ITEMS / work_items(loop)),
             (double)buffer_bytes / fmax(demand.largest_unit_bytes, 1));
    if (possible_units < 1 || demand.largest_bytes > (double)buffer_bytes)
        return (struct incr_traits){0};

    const uint64_t grain = grain_units(loop);
    const double piece_units =
        demand.unit_bytes > 0 ? fmax(PIECE_OF_MEMORY * memory_units, 1) : possible_units;
    const bool is_gpu = type & CL_DEVICE_TYPE_GPU;
    const double wave_items = compute_units * (is_gpu ? GPU_WORK_ITEMS : UNIT_WORK_ITEMS);
    const double wave_units =
        fmin(wave_items / work_items(loop), WAVE_BYTES / fmax(demand.unit_bytes, 1));
    const bool can_keep = demand.keeps && PIECE_OF_MEMORY * memory_units >= 1;
    return (struct incr_traits){
        .is_device = true,
        .is_gpu = is_gpu,
        .max_units = (uint64_t)fmin(possible_units, piece_units),
        .grain_units = grain,
        .wave_units = grain * (uint64_t)ceil(wave_units / (double)grain),
        .room_units = can_keep ? (uint64_t)(PARCELS_OF_MEMORY * memory_units) : 0,
        .trip_us = demand.unit_bytes / starpu_transfer_bandwidth(STARPU_MAIN_RAM, node),
    };
}

static bool runs_on_device(struct starpu_codelet *codelet, int worker)
{
    struct starpu_task task = {.cl = codelet};
    return starpu_worker_get_type(worker) == STARPU_OPENCL_WORKER &&
           (codelet->where & STARPU_OPENCL) &&
           (!codelet->can_execute || codelet->can_execute((unsigned)worker, &task, 0));
}

/* `max_units` is 0 if the worker cannot take part. */
static struct incr_traits describe_worker(const struct incr_loop *loop, int worker)
{
    if (starpu_worker_get_type(worker) == STARPU_CPU_WORKER && loop->spec.cpu)
        return (struct incr_traits){.max_units =
                                        (uint64_t)fmax(MAX_WORK_ITEMS / work_items(loop), 1)};
    if (!runs_on_device(loop->device_codelet, worker))
        return (struct incr_traits){0};
    const struct incr_traits traits = describe_device(loop, worker);
    if (traits.max_units == 0)
        incr_kit_message("%s runs without OpenCL device %d: the shared arrays and the smallest "
                         "piece do not fit in it",
                         loop->spec.name, starpu_worker_get_devid(worker));
    return traits;
}

int incr_loop_find_workers(struct incr_loop *loop)
{
    struct incr_traits traits[STARPU_NMAXWORKERS];
    const int count = (int)starpu_worker_get_count();
    loop->workers = calloc((size_t)count, sizeof *loop->workers);
    if (!loop->workers)
        return -ENOMEM;
    for (int id = 0; id < count; id++) {
        const struct incr_traits found = describe_worker(loop, id);
        if (found.max_units == 0)
            continue;
        struct incr_loop_worker *worker = &loop->workers[loop->worker_count];
        *worker = (struct incr_loop_worker){.id = id, .is_device = found.is_device};
        for (int slot = 0; slot < INCR_ORDER_SLOTS; slot++)
            worker->jobs[slot].loop = loop;
        traits[loop->worker_count++] = found;
    }
    if (loop->worker_count == 0) {
        incr_kit_message("%s: none of StarPU's workers can run it", loop->spec.name);
        return -ENODEV;
    }
    const uint64_t units = (loop->spec.items + loop->unit_items - 1) / loop->unit_items;
    loop->sizer = incr_sizer_create(units, traits, loop->worker_count);
    return loop->sizer ? 0 : -ENOMEM;
}
