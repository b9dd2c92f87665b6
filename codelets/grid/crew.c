#include "codelets/grid/crew.h"

#include "codelets/grid/grid.h"
#include "scheduler/starpu/speed.h"

/* Stencils are bound by memory. Until any is timed, workers are taken to read and write: */
static const double CORE_BYTES_PER_S = 8e9, ACCELERATOR_BYTES_PER_S = 500e9;

/* An OpenCL device may be the processor itself. */
static bool is_accelerator(int worker)
{
    cl_device_id device = NULL;
    cl_device_type type = CL_DEVICE_TYPE_CPU;
    if (starpu_worker_get_type(worker) == STARPU_OPENCL_WORKER) {
        starpu_opencl_get_device(starpu_worker_get_devid(worker), &device);
        clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    }
    return !(type & CL_DEVICE_TYPE_CPU);
}

static bool can_run(struct starpu_codelet *codelet, int worker)
{
    struct starpu_task task;
    starpu_task_init(&task);
    task.cl = codelet;
    task.where = (int32_t)codelet->where;
    task.sched_ctx = 0;
    return starpu_worker_can_execute_task((unsigned)worker, &task, 0);
}

/* The policy knows a task by the size of its buffers, and those are mostly the tile's two copies.
 * Returns 0 before there are tiles. */
static double task_bytes(const struct incr_grid *grid)
{
    if (!grid->tiles)
        return 0;
    const struct incr_region first = incr_tile_region(&grid->geometry, 0);
    return 2 * (double)incr_tile_layout(&grid->geometry, &first).length *
           (double)grid->geometry.cell_bytes;
}

static void enlist(struct incr_crew *crew, int worker, double tile_s)
{
    const double tiles_per_s = tile_s > 0 ? 1 / tile_s : 0;
    if (is_accelerator(worker)) {
        crew->accelerators++;
        crew->learned.device_tiles_per_s += tiles_per_s;
        return;
    }
    crew->cores++;
    crew->learned.core_tiles_per_s += tiles_per_s;
    if (tile_s > 0 && (crew->learned.core_tile_s == 0 || tile_s < crew->learned.core_tile_s))
        crew->learned.core_tile_s = tile_s;
}

struct incr_crew incr_crew_of(const struct incr_grid *grid, int node)
{
    const double bytes = task_bytes(grid);
    struct incr_crew crew = {0};
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++) {
        const bool is_there =
            node == INCR_ANY_NODE || (int)starpu_worker_get_memory_node((unsigned)worker) == node;
        if (is_there && can_run(grid->stencil, worker))
            enlist(&crew, worker, 1e-6 * incr_private_speed(grid->stencil, worker, bytes));
    }
    return crew;
}

struct incr_pace incr_crew_guess(const struct incr_crew *crew, const struct incr_crew *timed,
                                 const struct incr_geometry *geometry)
{
    const double tile_bytes = incr_mean_tile_bytes(geometry);
    const double device_tiles_per_s = timed->accelerators > 0
                                          ? timed->learned.device_tiles_per_s / timed->accelerators
                                          : ACCELERATOR_BYTES_PER_S / (2 * tile_bytes);
    const double core_tiles_per_s = timed->cores > 0
                                        ? timed->learned.core_tiles_per_s / timed->cores
                                        : CORE_BYTES_PER_S / (2 * tile_bytes);
    return (struct incr_pace){
        .device_tiles_per_s = crew->accelerators * device_tiles_per_s,
        .core_tiles_per_s = crew->cores * core_tiles_per_s,
        .core_tile_s = crew->cores > 0 ? 1 / core_tiles_per_s : 0,
    };
}
