#include "codelets/grid/workers.h"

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

static void add_worker(struct incr_workers *workers, int worker, double tile_us)
{
    const double tiles_per_us = tile_us > 0 ? 1 / tile_us : 0;
    if (is_accelerator(worker)) {
        workers->accelerators++;
        workers->device_tiles_per_us += tiles_per_us;
        return;
    }
    workers->cores++;
    workers->core_tiles_per_us += tiles_per_us;
    if (tile_us > 0 && (workers->core_tile_us == 0 || tile_us < workers->core_tile_us))
        workers->core_tile_us = tile_us;
}

struct incr_workers incr_workers_on(const struct incr_grid *grid, int node)
{
    const double bytes = task_bytes(grid);
    struct incr_workers workers = {.least_core_tile_us = grid->tile_clearing_us,
                                   .most_tiles = INFINITY};
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++) {
        const bool is_there =
            node == INCR_ANY_NODE || (int)starpu_worker_get_memory_node((unsigned)worker) == node;
        if (is_there && incr_can_run(grid->stencil, worker))
            add_worker(&workers, worker, incr_private_speed(grid->stencil, worker, bytes));
    }
    return workers;
}

void incr_workers_add_timed(struct incr_workers *timed, const struct incr_workers *workers)
{
    timed->cores += workers->core_tiles_per_us > 0 ? workers->cores : 0;
    timed->accelerators += workers->device_tiles_per_us > 0 ? workers->accelerators : 0;
    timed->core_tiles_per_us += workers->core_tiles_per_us;
    timed->device_tiles_per_us += workers->device_tiles_per_us;
    timed->least_core_tile_us = fmax(timed->least_core_tile_us, workers->least_core_tile_us);
}

/* Each worker is taken to be like the timed ones of its kind, or else as the estimates guess. With
 * none timed, accelerators outweigh any number of cores, since a slow core holds up every step. */
static void guess_speeds(struct incr_workers *workers, const struct incr_workers *timed,
                         enum incr_guess guess)
{
    double core_us = 1, device_us = DBL_EPSILON;
    if (timed->accelerators > 0) {
        device_us = timed->accelerators / timed->device_tiles_per_us;
        core_us = guess == INCR_GUESS_BEST && timed->least_core_tile_us > 0
                      ? timed->least_core_tile_us
                      : fmax(GUESS_SPEEDUP * device_us, timed->least_core_tile_us);
    }
    if (timed->cores > 0)
        core_us = timed->cores / timed->core_tiles_per_us;
    if (timed->cores > 0 && timed->accelerators == 0)
        device_us = core_us / GUESS_SPEEDUP;
    workers->device_tiles_per_us = workers->accelerators / device_us;
    workers->core_tiles_per_us = workers->cores / core_us;
    workers->core_tile_us = workers->cores > 0 ? core_us : 0;
}

/* A tile's steps follow one another, so cores help only with steps that last as long as one tile
 * takes on one of them. */
struct incr_party incr_workers_party(const struct incr_workers *workers,
                                     const struct incr_workers *timed, enum incr_guess guess)
{
    struct incr_workers known = *workers;
    if (guess != INCR_GUESS_NONE && !incr_workers_are_timed(workers))
        guess_speeds(&known, timed, guess);
    return (struct incr_party){
        .units_per_us = known.device_tiles_per_us + known.core_tiles_per_us,
        .most_units = known.most_tiles,
        .least_us = known.core_tile_us,
        .early_units_per_us = known.device_tiles_per_us,
    };
}

double incr_split_tiles(const struct incr_party *parties, int count, size_t tiles, uint64_t *split)
{
    const double step_us = incr_share(parties, (size_t)count, tiles, split + 1);
    split[0] = 0;
    for (int party = 0; party < count; party++)
        split[party + 1] += split[party];
    const uint64_t rest = tiles - split[count];
    for (int party = 1; party <= count; party++)
        split[party] += rest * (uint64_t)party / (uint64_t)count;
    return step_us;
}

double incr_split_step_us(const struct incr_party *parties, int count, const uint64_t *split)
{
    double step_us = 0;
    for (int party = 0; party < count; party++)
        step_us = fmax(
            step_us, incr_party_end_us(&parties[party], (double)(split[party + 1] - split[party])));
    return step_us;
}

bool incr_split_pays(double *expected_us, double step_us, double best_us, double move_us,
                     size_t steps_left)
{
    const bool is_known = *expected_us > 0 && isfinite(*expected_us + step_us);
    const double doubt =
        is_known ? 1 - fmin(*expected_us, step_us) / fmax(*expected_us, step_us) : 0;
    const bool pays = incr_share_move_pays(step_us, best_us, doubt, move_us, (double)steps_left);
    *expected_us = pays ? best_us : step_us;
    return pays;
}
