#include "codelets/grid/query.h"

#include "codelets/grid/device.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char formula_source[] = {
#include "codelets/grid/formula.cl.inc"
};

static const char query_source[] = {
#include "codelets/grid/query.cl.inc"
};

/* One tile's part. A core reduces into `result`, or fills in the query's values. A device leaves
 * its numbers in `answers`. */
struct job {
    const struct incr_query *query;
    const struct incr_tile *tile;
    struct incr_region part;
    int status;
    bool has_answers;
    double result;
    starpu_data_handle_t answers;
    struct starpu_task *task; /* NULL if it could not be submitted */
};

double incr_reduction_identity(int reduction)
{
    return reduction == INCR_GRID_MIN ? INFINITY : reduction == INCR_GRID_MAX ? -INFINITY : 0;
}

double incr_reduction_combine(int reduction, double a, double b)
{
    if (reduction == INCR_GRID_SUM)
        return a + b;
    if (reduction == INCR_GRID_L2_NORM)
        return isnan(a) || isnan(b) ? NAN : hypot(a, b);
    return isnan(b) || (reduction == INCR_GRID_MIN ? b < a : b > a) ? b : a;
}

static double reduce_values(int reduction, const double *values, int count)
{
    if (reduction == INCR_GRID_L2_NORM) { /* the quick way, unless squares leave the range */
        double squares = 0;
        for (int i = 0; i < count; i++)
            squares += values[i] * values[i];
        if (isnormal(squares * DBL_EPSILON))
            return sqrt(squares);
    }
    double result = incr_reduction_identity(reduction);
    for (int i = 0; i < count; i++)
        result = incr_reduction_combine(reduction, result, values[i]);
    return result;
}

static void evaluate_row(struct job *job, const void *const *operands, int64_t y, int64_t z)
{
    const struct incr_query *query = job->query;
    const struct incr_layout packed = incr_packed_layout(&query->block);
    const bool is_sample = query->reduction == INCR_EACH_VALUE;
    const int64_t end = job->part.first[0] + job->part.count[0];
    for (int64_t cell[] = {job->part.first[0], y, z}; cell[0] < end;
         cell[0] += INCR_FORMULA_CELLS) {
        double values[INCR_FORMULA_CELLS];
        const int count = (int)STARPU_MIN(end - cell[0], (int64_t)INCR_FORMULA_CELLS);
        incr_formula_evaluate(&query->formula, operands, incr_index_of(&job->tile->layout, cell),
                              cell, count,
                              is_sample ? query->values + incr_index_of(&packed, cell) : values);
        if (!is_sample)
            job->result = incr_reduction_combine(query->reduction, job->result,
                                                 reduce_values(query->reduction, values, count));
    }
}

static void query_on_cpu(void *buffers[], void *arg)
{
    struct job *job = arg;
    const struct incr_region *part = &job->part;
    const void *operands[INCR_FORMULA_OPERANDS];
    for (int i = 0; i < job->query->formula.operand_count; i++)
        operands[i] = (const void *)STARPU_VECTOR_GET_PTR(buffers[INCR_BUFFER_OPERANDS + i]);
    for (int64_t z = 0; z < part->count[2]; z++)
        for (int64_t y = 0; y < part->count[1]; y++)
            evaluate_row(job, operands, part->first[1] + y, part->first[2] + z);
}

static size_t group_count(const struct job *job)
{
    return STARPU_MIN((size_t)(job->part.count[1] * job->part.count[2]), (size_t)INCR_MAX_GROUPS);
}

static void query_on_device(struct job *job, const struct incr_device_kind *kind,
                            struct incr_turn turn)
{
    const struct incr_grid_box box = incr_box_of(job->tile, &job->part);
    turn.grid = job->tile->grid;
    const char *refusal =
        kind->query(&turn, &box, &job->query->formula, job->query->reduction, group_count(job));
    job->has_answers = !refusal;
    if (refusal) {
        incr_kit_message("%s: a device refused to read cells: %s", turn.grid->stencil->name,
                         refusal);
        job->status = -EIO;
    }
}

static void query_on_opencl(struct incr_call *call)
{
    query_on_device((struct job *)call->arg, &incr_grid_opencl,
                    (struct incr_turn){.buffers = call->buffers, .opencl = call});
}

static void query_on_cuda(void *buffers[], void *job, incr_cuda_stream stream)
{
    query_on_device(job, &incr_grid_cuda, (struct incr_turn){.buffers = buffers, .cuda = stream});
}

static void warm_up(struct incr_call *call)
{
    incr_grid_opencl.query(&(struct incr_turn){.opencl = call}, &(struct incr_grid_box){0},
                           &(struct incr_formula){0}, INCR_GRID_SUM, 1);
}

int incr_query_create(struct incr_grid *grid)
{
    const struct incr_codelet_spec codelet = {
        .name = "grid_reduce",
        .cpu = query_on_cpu,
        .source = grid->stencil->where & STARPU_OPENCL ? query_source : NULL,
        .opencl = query_on_opencl,
        .warm_up = warm_up,
        .cuda = grid->stencil->where & STARPU_CUDA ? query_on_cuda : NULL,
    };
    return incr_device_codelet(codelet, formula_source, grid->geometry.cell_bytes, &grid->query);
}

/* One reading of a tile never pays for moving it, so the task goes where the cells are. */
static void keep_near_tile(struct starpu_task *task, const struct incr_tile *tile)
{
    const unsigned worker = (unsigned)tile->worker;
    task->where = (int32_t)task->cl->where;
    task->sched_ctx = 0;
    if (tile->worker >= 0 && starpu_worker_get_type(tile->worker) != STARPU_CPU_WORKER &&
        starpu_data_is_on_node(STARPU_TASK_GET_HANDLE(task, task->nbuffers - 1),
                               starpu_worker_get_memory_node(worker)) &&
        starpu_worker_can_execute_task(worker, task, 0)) {
        task->execute_on_a_specific_worker = 1;
        task->workerid = worker;
    } else if (starpu_cpu_worker_get_count() > 0) {
        task->where = STARPU_CPU;
    }
}

static void start_job(struct job *job)
{
    const struct incr_tile *tile = job->tile;
    const struct incr_formula *formula = &job->query->formula;
    const bool is_sample = job->query->reduction == INCR_EACH_VALUE;
    job->result = incr_reduction_identity(job->query->reduction);
    starpu_vector_data_register(
        &job->answers, -1, 0, is_sample ? (size_t)incr_region_cells(&job->part) : group_count(job),
        tile->cell_bytes);
    struct starpu_task *task =
        incr_task_create(tile->grid->query, INCR_BUFFER_OPERANDS + formula->operand_count);
    int status = -ENOMEM;
    if (task) {
        task->cl_arg = job;
        task->detach = 0;
        incr_task_set_buffer(task, INCR_BUFFER_ANSWERS, job->answers, STARPU_W);
        for (int i = 0; i < formula->operand_count; i++) {
            const struct incr_operand *operand = &formula->operands[i];
            incr_task_set_buffer(
                task, INCR_BUFFER_OPERANDS + i,
                tile->cells[operand->field][incr_parity(tile->grid) ^ operand->is_previous],
                STARPU_R);
        }
        keep_near_tile(task, tile);
        status = incr_submit_or_destroy(task);
    }
    if (status == 0) {
        job->task = task;
        return;
    }
    incr_kit_message("%s: cannot submit a task to read cells: %s", tile->grid->stencil->name,
                     strerror(-status));
    job->status = status;
}

static void take_answers(struct job *job, const void *answers)
{
    const struct incr_query *query = job->query;
    const struct incr_layout packed = incr_packed_layout(&query->block);
    const int64_t *first = job->part.first, *sides = job->part.count;
    const bool is_sample = query->reduction == INCR_EACH_VALUE;
    const int64_t count = is_sample ? incr_region_cells(&job->part) : (int64_t)group_count(job);
    for (int64_t i = 0; i < count; i++) {
        const double answer = job->tile->cell_bytes == sizeof(float) ? ((const float *)answers)[i]
                                                                     : ((const double *)answers)[i];
        const int64_t cell[] = {first[0] + i % sides[0], first[1] + i / sides[0] % sides[1],
                                first[2] + i / sides[0] / sides[1]};
        if (is_sample)
            query->values[incr_index_of(&packed, cell)] = answer;
        else
            job->result = incr_reduction_combine(query->reduction, job->result, answer);
    }
}

static int finish_job(struct job *job)
{
    const struct incr_query *query = job->query;
    if (job->task && starpu_task_wait(job->task) != 0) {
        job->status = -EDEADLK;
    } else if (job->has_answers) {
        take_answers(job, incr_acquire_cells(job->answers, STARPU_R));
        starpu_data_release_on_node(job->answers, STARPU_MAIN_RAM);
    }
    starpu_data_unregister_no_coherency(job->answers);
    if (query->reduction != INCR_EACH_VALUE)
        *query->values = incr_reduction_combine(query->reduction, *query->values, job->result);
    return job->status;
}

int incr_query_run(const struct incr_grid *grid, const struct incr_query *query)
{
    struct job jobs[STARPU_NMAXWORKERS];
    int status = 0;
    for (size_t number = grid->first_tile; number < grid->end_tile;) {
        int count = 0;
        for (; number < grid->end_tile && count < STARPU_NMAXWORKERS; number++) {
            const struct incr_tile *tile = grid->tiles[number];
            jobs[count] =
                (struct job){query, tile, .part = incr_overlap(&tile->region, &query->block)};
            if (incr_region_cells(&jobs[count].part) > 0)
                start_job(&jobs[count++]);
        }
        for (int i = 0; i < count; i++) {
            const int own = finish_job(&jobs[i]);
            status = status ? status : own;
        }
    }
    return status;
}
