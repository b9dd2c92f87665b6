#include "codelets/grid/reduce.h"

#include "codelets/grid/device.h"
#include "codelets/grid/world.h"

#include <math.h>
#include <stdlib.h>

enum {
    GROUP_ITEMS = 256, /* as in reduce.cl */
    MAX_GROUPS = 1024, /* enough to fill a large GPU */
    BUFFER_PARTIALS = 0,
    BUFFER_CELLS,
    BUFFER_PREVIOUS
};

static const char source[] = {
#include "codelets/grid/reduce.cl.inc"
};

/* One tile's part. A core leaves its answer in `result`; a device, in `partials`. */
struct job {
    const struct incr_tile *tile;
    enum incr_grid_reduction reduction;
    bool ran_on_device;
    double result;
    starpu_data_handle_t partials;
    struct starpu_task *task;
};

static double identity_of(enum incr_grid_reduction reduction)
{
    if (reduction == INCR_GRID_SUM)
        return 0;
    return reduction == INCR_GRID_MIN ? INFINITY : -INFINITY;
}

static inline double combine(enum incr_grid_reduction reduction, double a, double b)
{
    if (reduction == INCR_GRID_SUM)
        return a + b;
    return isnan(b) || (reduction == INCR_GRID_MIN ? b < a : b > a) ? b : a;
}

static inline double cell_at(const void *cells, size_t cell_bytes, int64_t i)
{
    return cell_bytes == sizeof(float) ? ((const float *)cells)[i] : ((const double *)cells)[i];
}

/* A change is rounded to the cells' precision, as it is on a device. */
static double reduce_row(const struct job *job, const void *cells, const void *previous,
                         int64_t start, int64_t count)
{
    const size_t cell_bytes = job->tile->cell_bytes;
    double result = identity_of(job->reduction);
    for (int64_t i = start; i < start + count; i++) {
        const double cell = cell_at(cells, cell_bytes, i);
        result = combine(job->reduction, result,
                         previous ? fabs(cell - cell_at(previous, cell_bytes, i)) : cell);
    }
    return previous && cell_bytes == sizeof(float) ? (float)result : result;
}

static void reduce_on_cpu(void *buffers[], void *arg)
{
    struct job *job = arg;
    const struct incr_grid_box box = incr_box_of(job->tile, &job->tile->region);
    const void *cells = (const void *)STARPU_VECTOR_GET_PTR(buffers[BUFFER_CELLS]);
    const void *previous = job->reduction == INCR_GRID_MAX_CHANGE
                               ? (const void *)STARPU_VECTOR_GET_PTR(buffers[BUFFER_PREVIOUS])
                               : NULL;
    for (int64_t z = 0; z < box.count[2]; z++)
        for (int64_t y = 0; y < box.count[1]; y++) {
            const int64_t start = box.start + y * box.stride[1] + z * box.stride[2];
            job->result = combine(job->reduction, job->result,
                                  reduce_row(job, cells, previous, start, box.count[0]));
        }
}

static size_t group_count(const struct incr_tile *tile)
{
    return STARPU_MIN((size_t)(tile->region.count[1] * tile->region.count[2]), (size_t)MAX_GROUPS);
}

static cl_int launch(const struct incr_call *call, const struct incr_grid_box *box,
                     cl_int reduction, size_t groups)
{
    cl_mem cells = incr_device_memory(call, BUFFER_CELLS);
    cl_mem previous =
        reduction == INCR_GRID_MAX_CHANGE ? incr_device_memory(call, BUFFER_PREVIOUS) : NULL;
    cl_mem partials = incr_device_memory(call, BUFFER_PARTIALS);
    const struct incr_argument arguments[] = {{&cells, sizeof(cl_mem)},
                                              {&previous, sizeof(cl_mem)},
                                              {&partials, sizeof(cl_mem)},
                                              {box, sizeof *box},
                                              {&reduction, sizeof reduction}};
    return incr_device_launch(call, "reduce", arguments, sizeof arguments / sizeof *arguments,
                              (struct incr_range){{1, groups, 1}, {GROUP_ITEMS, 1, 1}});
}

static void reduce_on_device(struct incr_call *call)
{
    struct job *job = (struct job *)call->arg;
    const struct incr_grid_box box = incr_box_of(job->tile, &job->tile->region);
    job->ran_on_device = true;
    const cl_int error = launch(call, &box, (cl_int)job->reduction, group_count(job->tile));
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}

static void warm_up(struct incr_call *call)
{
    launch(call, &(struct incr_grid_box){0}, INCR_GRID_SUM, 1);
}

int incr_reduction_create(struct incr_grid *grid)
{
    const struct incr_codelet_spec codelet = {
        .name = "grid_reduce",
        .cpu = reduce_on_cpu,
        .source = grid->stencil->where & STARPU_OPENCL ? source : NULL,
        .opencl = reduce_on_device,
        .warm_up = warm_up,
    };
    return incr_device_codelet(codelet, "", grid->geometry.cell_bytes, &grid->reduction);
}

/* One reading of a tile never pays for moving it, so the task goes where the last step ran. */
static void keep_near_tile(struct starpu_task *task, const struct incr_tile *tile)
{
    if (tile->worker >= 0 && starpu_worker_get_type(tile->worker) == STARPU_OPENCL_WORKER &&
        starpu_worker_can_execute_task((unsigned)tile->worker, task, 0)) {
        task->execute_on_a_specific_worker = 1;
        task->workerid = (unsigned)tile->worker;
    } else if (starpu_cpu_worker_get_count() > 0) {
        task->where = STARPU_CPU;
    }
}

static void start_job(struct job *job, const struct incr_tile *tile,
                      enum incr_grid_reduction reduction)
{
    const int parity = incr_parity(tile->grid);
    struct starpu_task *task = starpu_task_create();
    *job = (struct job){tile, reduction, .result = identity_of(reduction), .task = task};
    starpu_vector_data_register(&job->partials, -1, 0, group_count(tile), tile->cell_bytes);
    task->cl = tile->grid->reduction;
    task->cl_arg = job;
    task->detach = 0;
    task->where = (int32_t)task->cl->where;
    task->sched_ctx = 0;
    task->nbuffers = reduction == INCR_GRID_MAX_CHANGE ? BUFFER_PREVIOUS + 1 : BUFFER_PREVIOUS;
    task->handles[BUFFER_PARTIALS] = job->partials;
    task->handles[BUFFER_CELLS] = tile->cells[parity];
    task->handles[BUFFER_PREVIOUS] = tile->cells[!parity];
    task->modes[BUFFER_PARTIALS] = STARPU_W;
    task->modes[BUFFER_CELLS] = task->modes[BUFFER_PREVIOUS] = STARPU_R;
    keep_near_tile(task, tile);
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

static double finish_job(struct job *job)
{
    int status = starpu_task_wait(job->task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_wait");
    if (job->ran_on_device) {
        status = starpu_data_acquire_on_node(job->partials, STARPU_MAIN_RAM, STARPU_R);
        STARPU_CHECK_RETURN_VALUE(status, "starpu_data_acquire_on_node");
        const void *partials = starpu_data_handle_to_pointer(job->partials, STARPU_MAIN_RAM);
        for (size_t i = 0; i < group_count(job->tile); i++)
            job->result = combine(job->reduction, job->result,
                                  cell_at(partials, job->tile->cell_bytes, (int64_t)i));
        starpu_data_release_on_node(job->partials, STARPU_MAIN_RAM);
    }
    starpu_data_unregister_no_coherency(job->partials);
    return job->result;
}

static double reduce_own_tiles(const struct incr_grid *grid, enum incr_grid_reduction reduction)
{
    struct job jobs[STARPU_NMAXWORKERS];
    double result = identity_of(reduction);
    for (size_t first = grid->first_tile; first < grid->end_tile; first += STARPU_NMAXWORKERS) {
        const size_t count = STARPU_MIN(grid->end_tile - first, (size_t)STARPU_NMAXWORKERS);
        for (size_t i = 0; i < count; i++)
            start_job(&jobs[i], grid->tiles[first + i], reduction);
        for (size_t i = 0; i < count; i++)
            result = combine(reduction, result, finish_job(&jobs[i]));
    }
    return result;
}

double incr_grid_reduce(struct incr_grid *grid, enum incr_grid_reduction reduction)
{
    if ((unsigned)reduction > INCR_GRID_MAX_CHANGE)
        return NAN;
    if (reduction == INCR_GRID_MAX_CHANGE && !grid->has_previous)
        return grid->last_change;
    incr_ledger_wait(&grid->ledger, 0);
    grid->numbers[incr_grid_rank()] = reduce_own_tiles(grid, reduction);
    incr_world_share(grid->numbers, sizeof *grid->numbers);
    double result = identity_of(reduction);
    for (int rank = 0; rank < incr_grid_rank_count(); rank++)
        result = combine(reduction, result, grid->numbers[rank]);
    return result;
}
