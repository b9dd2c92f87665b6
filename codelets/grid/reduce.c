#include "codelets/grid/reduce.h"

#include "codelets/grid/device.h"
#include "codelets/grid/ledger.h"
#include "codelets/kit/message.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char source[] = {
#include "codelets/grid/reduce.cl.inc"
};

/* One tile's part. A core leaves its answer in `result`; a device, in `partials`. */
struct job {
    const struct incr_tile *tile;
    enum incr_grid_reduction reduction;
    bool has_partials;
    double result;
    starpu_data_handle_t partials;
    struct starpu_task *task; /* NULL if it could not be submitted */
};

static double identity_of(enum incr_grid_reduction reduction)
{
    return reduction == INCR_GRID_MIN ? INFINITY : reduction == INCR_GRID_MAX ? -INFINITY : 0;
}

static inline double combine(enum incr_grid_reduction reduction, double a, double b)
{
    if (reduction == INCR_GRID_SUM)
        return a + b;
    if (reduction == INCR_GRID_L2_NORM)
        return isnan(a) || isnan(b) ? NAN : hypot(a, b);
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
    if (job->reduction == INCR_GRID_L2_NORM) { /* the quick way, unless squares leave the range */
        double squares = 0;
        for (int64_t i = start; i < start + count; i++)
            squares += cell_at(cells, cell_bytes, i) * cell_at(cells, cell_bytes, i);
        if (isnormal(squares * DBL_EPSILON))
            return sqrt(squares);
    }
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
    const void *cells = (const void *)STARPU_VECTOR_GET_PTR(buffers[INCR_BUFFER_CELLS]);
    const void *previous = job->reduction == INCR_GRID_MAX_CHANGE
                               ? (const void *)STARPU_VECTOR_GET_PTR(buffers[INCR_BUFFER_PREVIOUS])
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
    return STARPU_MIN((size_t)(tile->region.count[1] * tile->region.count[2]),
                      (size_t)INCR_MAX_GROUPS);
}

static void reduce_on_device(struct job *job, const struct incr_device_kind *kind,
                             struct incr_turn turn)
{
    const struct incr_grid_box box = incr_box_of(job->tile, &job->tile->region);
    turn.grid = job->tile->grid;
    const char *refusal = kind->reduce(&turn, &box, job->reduction, group_count(job->tile));
    job->has_partials = !refusal;
    if (refusal) {
        incr_kit_message("%s: a device refused a reduction: %s", turn.grid->stencil->name, refusal);
        job->result = NAN;
    }
}

static void reduce_on_opencl(struct incr_call *call)
{
    reduce_on_device((struct job *)call->arg, &incr_grid_opencl,
                     (struct incr_turn){.buffers = call->buffers, .opencl = call});
}

static void reduce_on_cuda(void *buffers[], void *job, incr_cuda_stream stream)
{
    reduce_on_device(job, &incr_grid_cuda, (struct incr_turn){.buffers = buffers, .cuda = stream});
}

static void warm_up(struct incr_call *call)
{
    incr_grid_opencl.reduce(&(struct incr_turn){.opencl = call}, &(struct incr_grid_box){0},
                            INCR_GRID_SUM, 1);
}

int incr_reduction_create(struct incr_grid *grid)
{
    const struct incr_codelet_spec codelet = {
        .name = "grid_reduce",
        .cpu = reduce_on_cpu,
        .source = grid->stencil->where & STARPU_OPENCL ? source : NULL,
        .opencl = reduce_on_opencl,
        .warm_up = warm_up,
        .cuda = grid->stencil->where & STARPU_CUDA ? reduce_on_cuda : NULL,
    };
    return incr_device_codelet(codelet, "", grid->geometry.cell_bytes, &grid->reduction);
}

/* One reading of a tile never pays for moving it, so the task goes where the cells are. */
static void keep_near_tile(struct starpu_task *task, const struct incr_tile *tile)
{
    const unsigned worker = (unsigned)tile->worker;
    if (tile->worker >= 0 && starpu_worker_get_type(tile->worker) != STARPU_CPU_WORKER &&
        starpu_data_is_on_node(task->handles[INCR_BUFFER_CELLS],
                               starpu_worker_get_memory_node(worker)) &&
        starpu_worker_can_execute_task(worker, task, 0)) {
        task->execute_on_a_specific_worker = 1;
        task->workerid = worker;
    } else if (starpu_cpu_worker_get_count() > 0) {
        task->where = STARPU_CPU;
    }
}

static void start_job(struct job *job, const struct incr_tile *tile, int field,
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
    task->nbuffers = INCR_BUFFER_PREVIOUS + (reduction == INCR_GRID_MAX_CHANGE);
    task->handles[INCR_BUFFER_PARTIALS] = job->partials;
    task->handles[INCR_BUFFER_CELLS] = tile->cells[field][parity];
    task->handles[INCR_BUFFER_PREVIOUS] = tile->cells[field][!parity];
    task->modes[INCR_BUFFER_PARTIALS] = STARPU_W;
    task->modes[INCR_BUFFER_CELLS] = task->modes[INCR_BUFFER_PREVIOUS] = STARPU_R;
    keep_near_tile(task, tile);
    const int status = incr_submit_or_destroy(task);
    if (status != 0) {
        incr_kit_message("%s: cannot submit a reduction: %s", tile->grid->stencil->name,
                         strerror(-status));
        job->task = NULL;
    }
}

static double finish_job(struct job *job)
{
    if (!job->task || starpu_task_wait(job->task) != 0) {
        job->result = NAN;
    } else if (job->has_partials) {
        const void *partials = incr_acquire_cells(job->partials, STARPU_R);
        for (size_t i = 0; i < group_count(job->tile); i++)
            job->result = combine(job->reduction, job->result,
                                  cell_at(partials, job->tile->cell_bytes, (int64_t)i));
        starpu_data_release_on_node(job->partials, STARPU_MAIN_RAM);
    }
    starpu_data_unregister_no_coherency(job->partials);
    return job->result;
}

static double reduce_own_tiles(const struct incr_grid *grid, int field,
                               enum incr_grid_reduction reduction)
{
    if (grid->ledger.failure != 0)
        return NAN;
    if (reduction == INCR_GRID_MAX_CHANGE && grid->fields.list[field].past == INCR_PAST_NONE)
        return grid->fields.list[field].last_change;
    struct job jobs[STARPU_NMAXWORKERS];
    double result = identity_of(reduction);
    for (size_t first = grid->first_tile; first < grid->end_tile; first += STARPU_NMAXWORKERS) {
        const size_t count = STARPU_MIN(grid->end_tile - first, (size_t)STARPU_NMAXWORKERS);
        for (size_t i = 0; i < count; i++)
            start_job(&jobs[i], grid->tiles[first + i], field, reduction);
        for (size_t i = 0; i < count; i++)
            result = combine(reduction, result, finish_job(&jobs[i]));
    }
    return result;
}

double incr_grid_reduce_field(struct incr_grid *grid, int field, enum incr_grid_reduction reduction)
{
    if ((unsigned)reduction > INCR_GRID_L2_NORM ||
        !incr_has_field(grid, field, "incr_grid_reduce_field"))
        return NAN;
    incr_ledger_wait(&grid->ledger, 0);
    const double *all = incr_team_numbers(&grid->team, reduce_own_tiles(grid, field, reduction));
    double result = identity_of(reduction);
    for (int rank = 0; rank < grid->team.count; rank++)
        result = combine(reduction, result, all[rank]);
    return result;
}

double incr_grid_reduce(struct incr_grid *grid, enum incr_grid_reduction reduction)
{
    return incr_grid_reduce_field(grid, 0, reduction);
}
