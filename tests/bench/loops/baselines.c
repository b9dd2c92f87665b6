#include "tests/bench/loops/baselines.h"

#include "apps/common/clock.h"
#include "apps/common/error.h"

#include <math.h>

struct trial run_loop(const struct workload *workload, double setting)
{
    const void *output = workload->loop.arrays[workload->output].data;
    struct incr_loop *loop = NULL;
    (void)setting;
    if (incr_loop_create(&workload->loop, &loop) != 0)
        incr_fail("cannot make the loop");
    const double began_s = incr_now_s();
    for (int step = 0; step < workload->steps; step++) {
        incr_loop_run(loop);
        if (workload->fold)
            workload->fold();
    }
    incr_loop_fetch(loop, output, INCR_READ);
    const double seconds = incr_now_s() - began_s;
    const struct incr_loop_stats stats = incr_loop_get_stats(loop);
    free_buffers_at_once();
    incr_loop_destroy(loop);
    return (struct trial){.seconds = seconds,
                          .calibration_s = stats.calibration_seconds,
                          .device_share = (double)stats.device_items /
                                          (double)workload->loop.items / workload->steps,
                          .pieces = stats.pieces};
}

/* The nearest place to `item` where a baseline may cut. */
static size_t aligned(const struct workload *workload, double item)
{
    const double align = (double)workload->tile_align;
    return (size_t)fmin(round(item / align) * align, (double)workload->loop.items);
}

/* Gives the device the items from `first` to `middle`, and the cores those from there to `end`. */
static void add_split(struct plan *plan, size_t first, size_t middle, size_t end)
{
    const size_t cores = starpu_cpu_worker_get_count(), count = end - middle;
    plan_add_tile(plan, first, middle - first, starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0));
    for (size_t core = 0; core < cores; core++)
        plan_add_tile(plan, middle + core * count / cores,
                      (core + 1) * count / cores - core * count / cores,
                      starpu_worker_get_by_type(STARPU_CPU_WORKER, (int)core));
}

static struct trial finish_plan(struct plan *plan, double began_s, struct trial trial)
{
    trial.finish = plan_run(plan);
    trial.seconds = incr_now_s() - began_s;
    free_buffers_at_once();
    plan_destroy(plan);
    return trial;
}

struct trial run_static(const struct workload *workload, double setting)
{
    const size_t items = workload->loop.items;
    const size_t middle = setting > 0 ? aligned(workload, (1 - setting) * (double)items) : items;
    struct plan *plan = plan_create(workload);
    add_split(plan, 0, middle, items);
    return finish_plan(plan, incr_now_s(),
                       (struct trial){.device_share = (double)middle / (double)items});
}

struct trial run_auto_ratio(const struct workload *workload, double setting)
{
    const size_t items = workload->loop.items;
    const size_t half =
        aligned(workload, fmax(setting / 2 * (double)items, (double)workload->tile_align));
    struct plan *plan = plan_create(workload);
    add_split(plan, 0, half, 2 * half);
    const double began_s = incr_now_s();
    const struct finish tried = plan_try(plan);
    const double calibration_s = incr_now_s() - began_s;
    const double share = tried.cores_s / (tried.cores_s + tried.device_s);
    const size_t middle = aligned(workload, 2 * (double)half + share * (double)(items - 2 * half));
    add_split(plan, 2 * half, middle, items);
    return finish_plan(plan, began_s,
                       (struct trial){.calibration_s = calibration_s,
                                      .device_share = (double)(middle - half) / (double)items});
}

struct trial run_tiles(const struct workload *workload, double setting)
{
    const size_t items = workload->loop.items, align = workload->tile_align;
    const size_t tile = align * (size_t)ceil((double)items / setting / (double)align);
    struct plan *plan = plan_create(workload);
    for (size_t first = 0; first < items; first += tile)
        plan_add_tile(plan, first, items - first < tile ? items - first : tile, ANY_WORKER);
    return finish_plan(plan, incr_now_s(), (struct trial){.pieces = (items + tile - 1) / tile});
}
