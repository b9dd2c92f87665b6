#include "codelets/grid/workers.h"

#include "codelets/grid/state.h"
#include "scheduler/estimate/constants.h"
#include "scheduler/starpu/speed.h"

#include <float.h>
#include <math.h>

/* An OpenCL device may be the processor itself. */
static bool is_accelerator(int worker)
{
#ifdef STARPU_USE_OPENCL
    if (starpu_worker_get_type(worker) == STARPU_OPENCL_WORKER) {
        cl_device_id device = NULL;
        cl_device_type type = CL_DEVICE_TYPE_CPU;
        starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
        clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        return !(type & CL_DEVICE_TYPE_CPU);
    }
#endif
    return starpu_worker_get_type(worker) != STARPU_CPU_WORKER;
}

bool incr_can_run(struct starpu_codelet *codelet, int worker)
{
    struct starpu_task task;
    starpu_task_init(&task);
    task.cl = codelet;
    task.where = (int32_t)codelet->where;
    task.sched_ctx = 0;
    return starpu_worker_can_execute_task((unsigned)worker, &task, 0);
}

/* The policy knows a task by the size of its buffers, and those are mostly the tile's fields.
 * Returns 0 before there are tiles. */
static double task_bytes(const struct incr_grid *grid)
{
    if (!grid->tiles)
        return 0;
    const struct incr_region first = incr_tile_region(&grid->geometry, 0);
    return grid->fields.buffer_count * (double)incr_tile_layout(&grid->geometry, &first).length *
           (double)grid->geometry.cell_bytes;
}

static void add_worker(struct incr_workers *workers, int worker, double tile_s)
{
    struct incr_speed *learned = &workers->learned;
    const double tiles_per_s = tile_s > 0 ? 1 / tile_s : 0;
    if (is_accelerator(worker)) {
        workers->accelerators++;
        learned->device_tiles_per_s += tiles_per_s;
        return;
    }
    workers->cores++;
    learned->core_tiles_per_s += tiles_per_s;
    if (tile_s > 0 && (learned->core_tile_s == 0 || tile_s < learned->core_tile_s))
        learned->core_tile_s = tile_s;
}

struct incr_workers incr_workers_on(const struct incr_grid *grid, int node)
{
    const double bytes = task_bytes(grid);
    struct incr_workers workers = {.least_core_tile_s = grid->tile_clearing_s};
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++) {
        const bool is_there =
            node == INCR_ANY_NODE || (int)starpu_worker_get_memory_node((unsigned)worker) == node;
        if (is_there && incr_can_run(grid->stencil, worker))
            add_worker(&workers, worker, 1e-6 * incr_private_speed(grid->stencil, worker, bytes));
    }
    return workers;
}

void incr_workers_add_timed(struct incr_workers *timed, const struct incr_workers *workers)
{
    timed->cores += workers->learned.core_tiles_per_s > 0 ? workers->cores : 0;
    timed->accelerators += workers->learned.device_tiles_per_s > 0 ? workers->accelerators : 0;
    timed->learned.core_tiles_per_s += workers->learned.core_tiles_per_s;
    timed->learned.device_tiles_per_s += workers->learned.device_tiles_per_s;
    timed->least_core_tile_s = fmax(timed->least_core_tile_s, workers->least_core_tile_s);
}

/* Each worker is taken to be like the timed ones of its kind, or else as the estimates guess. With
 * none timed, accelerators outweigh any number of cores, since a slow core holds up every step. */
static struct incr_speed guess(const struct incr_workers *workers, const struct incr_workers *timed,
                               bool is_hopeful)
{
    double core_s = 1, device_s = DBL_EPSILON;
    if (timed->accelerators > 0) {
        device_s = timed->accelerators / timed->learned.device_tiles_per_s;
        core_s = is_hopeful && timed->least_core_tile_s > 0
                     ? timed->least_core_tile_s
                     : fmax(GUESS_SPEEDUP * device_s, timed->least_core_tile_s);
    }
    if (timed->cores > 0)
        core_s = timed->cores / timed->learned.core_tiles_per_s;
    if (timed->cores > 0 && timed->accelerators == 0)
        device_s = core_s / GUESS_SPEEDUP;
    return (struct incr_speed){
        .device_tiles_per_s = workers->accelerators / device_s,
        .core_tiles_per_s = workers->cores / core_s,
        .core_tile_s = workers->cores > 0 ? core_s : 0,
    };
}

struct incr_speed incr_workers_speed(const struct incr_workers *workers,
                                     const struct incr_workers *timed)
{
    return incr_workers_are_timed(workers) ? workers->learned : guess(workers, timed, false);
}

struct incr_speed incr_workers_hope(const struct incr_workers *workers,
                                    const struct incr_workers *timed)
{
    return incr_workers_are_timed(workers) ? workers->learned : guess(workers, timed, true);
}
