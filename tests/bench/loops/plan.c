#include "tests/bench/loops/plan.h"

#include "apps/common/clock.h"
#include "apps/common/memory.h"
#include "apps/common/runtime.h"
#include "codelets/kernels/kmeans/kmeans.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MAX_TILES = 4096,
    MAX_ARG_BYTES = 64,
    NAME_BYTES = 64
};

struct tile {
    _Alignas(double) char arg[MAX_ARG_BYTES]; /* first, so that cl_arg leads here */
    const struct incr_loop_spec *loop;
    size_t first, count;
    int worker;
    int steps; /* submitted */
    double end_s;
    starpu_data_handle_t handles[INCR_LOOP_MAX_ARRAYS];
};

struct plan {
    const struct workload *workload;
    struct starpu_codelet *codelet, *merge;
    starpu_data_handle_t whole[INCR_LOOP_MAX_ARRAYS]; /* shared and reduced arrays */
    starpu_data_handle_t model, totals;               /* those that a fold takes */
    atomic_int acquisitions;
    double step_began_s;
    size_t tile_count;
    struct tile tiles[MAX_TILES];
};

/* A core looks at the clock about this often, between slices of whole vectors. */
static const double SLICE_S = 5e-3;
static const size_t VECTOR_ITEMS = 16;

static uint32_t run_number;
static double limit_s, deadline_s;
static atomic_bool gave_up;

void give_up_after(double seconds)
{
    limit_s = seconds;
    deadline_s = INFINITY;
    gave_up = false;
}

bool has_given_up(void)
{
    return gave_up;
}

static void run_slice(const struct tile *tile, void *buffers[], size_t done, size_t count)
{
    const struct incr_loop_spec *loop = tile->loop;
    struct incr_piece piece = {tile->first + done, count, loop->columns, .arg = loop->arg};
    for (int i = 0; i < INCR_LOOP_MAX_ARRAYS && tile->handles[i]; i++) {
        const bool is_split = loop->arrays[i].flags & (INCR_READ | INCR_WRITE);
        piece.arrays[i] = (char *)STARPU_VECTOR_GET_PTR(buffers[i]) +
                          (is_split ? done * loop->arrays[i].bytes : 0);
    }
    loop->cpu(&piece);
}

static void run_in_slices(void *buffers[], void *arg)
{
    const struct tile *tile = arg;
    const size_t least = tile->loop->columns ? 1 : VECTOR_ITEMS;
    for (size_t done = 0, slice = least; done < tile->count;) {
        const size_t count = slice < tile->count - done ? slice : tile->count - done;
        const double began_s = incr_now_s();
        if (began_s > deadline_s) {
            gave_up = true;
            return;
        }
        run_slice(tile, buffers, done, count);
        done += count;
        if (incr_now_s() - began_s < SLICE_S)
            slice *= 2;
        else if (slice > least)
            slice /= 2;
    }
}

static uint32_t footprint_of_this_run(starpu_data_handle_t handle)
{
    const size_t bytes = starpu_vector_get_nx(handle) * starpu_vector_get_elemsize(handle);
    return starpu_hash_crc32c_be_n(&bytes, sizeof bytes, run_number);
}

void forget_buffers(void)
{
    run_number++;
    starpu_interface_vector_ops.alloc_footprint = footprint_of_this_run;
    starpu_interface_vector_ops.dontcache = 0;
}

void free_buffers_at_once(void)
{
    starpu_interface_vector_ops.dontcache = 1;
}

static starpu_data_handle_t register_items(const struct incr_loop_array *array, size_t first,
                                           size_t count, size_t item_bytes)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM,
                                (uintptr_t)array->data + first * item_bytes, (uint32_t)count,
                                item_bytes);
    return handle;
}

/* The kernel is built once. A name is all that the policy knows a codelet by. */
static struct starpu_codelet *rename_codelet(const struct workload *workload)
{
    static struct starpu_codelet *codelet;
    static char name[NAME_BYTES];
    struct incr_codelet_spec spec = workload->codelet;
    spec.cpu = run_in_slices;
    if (!codelet)
        codelet = incr_require_codelet(&spec);
    snprintf(name, sizeof name, "%s_%u", spec.name, run_number);
    codelet->name = name;
    codelet->model = NULL;
    return codelet;
}

struct plan *plan_create(const struct workload *workload)
{
    struct plan *plan = incr_allocate(1, sizeof *plan);
    plan->workload = workload;
    plan->codelet = rename_codelet(workload);
    for (int i = 0; i < plan->codelet->nbuffers; i++) {
        const struct incr_loop_array *array = &workload->loop.arrays[i];
        if (array->flags & INCR_SHARED)
            plan->model = plan->whole[i] = register_items(array, 0, 1, array->bytes);
        if (array->flags & INCR_SUM) {
            const struct incr_codelet_spec merge = incr_kmeans_merge_spec();
            plan->merge = incr_require_codelet(&merge);
            plan->totals = plan->whole[i] =
                register_items(array, 0, array->bytes / sizeof(int64_t), sizeof(int64_t));
            starpu_data_set_reduction_methods(plan->totals, plan->merge,
                                              &incr_kmeans_clear_codelet);
        }
    }
    return plan;
}

void plan_add_tile(struct plan *plan, size_t first, size_t count, int worker)
{
    const struct incr_loop_spec *loop = &plan->workload->loop;
    if (count == 0)
        return;
    STARPU_ASSERT(plan->tile_count < MAX_TILES && loop->arg_size <= MAX_ARG_BYTES);
    struct tile *tile = &plan->tiles[plan->tile_count++];
    *tile = (struct tile){.loop = loop, .first = first, .count = count, .worker = worker};
    memcpy(tile->arg, loop->arg, loop->arg_size);
    if (plan->workload->describe_tile)
        plan->workload->describe_tile(tile->arg, first, count);
    for (int i = 0; i < plan->codelet->nbuffers; i++)
        tile->handles[i] =
            plan->whole[i] ? plan->whole[i]
                           : register_items(&loop->arrays[i], first, count, loop->arrays[i].bytes);
}

static void note_end(void *tile)
{
    ((struct tile *)tile)->end_s = incr_now_s();
}

static void submit_tile(struct plan *plan, struct tile *tile)
{
    const struct workload *workload = plan->workload;
    struct starpu_task *task = starpu_task_create();
    task->cl = plan->codelet;
    memcpy(task->handles, tile->handles, sizeof tile->handles);
    task->cl_arg = tile->arg;
    task->cl_arg_size = workload->loop.arg_size;
    task->flops = (double)tile->count;
    task->callback_func = note_end;
    task->callback_arg = tile;
    task->execute_on_a_specific_worker = tile->worker != ANY_WORKER;
    task->workerid = (unsigned)tile->worker;
    incr_submit(task);
    /* A result can travel home while other tiles are computed. */
    if (++tile->steps == workload->steps)
        starpu_data_wont_use(tile->handles[workload->output]);
}

/* The second call has both the totals and the model. */
static void fold_when_acquired(void *arg)
{
    struct plan *plan = arg;
    const int acquisitions = ++plan->acquisitions;
    if (acquisitions % 2 != 0)
        return;
    plan->workload->fold();
    if (acquisitions / 2 < plan->workload->steps)
        plan->step_began_s = incr_now_s();
    starpu_data_release(plan->totals);
    starpu_data_release(plan->model);
}

static void submit_step(struct plan *plan, int step)
{
    for (size_t t = 0; t < plan->tile_count; t++)
        if (plan->tiles[t].steps == step)
            submit_tile(plan, &plan->tiles[t]);
}

static bool is_on_device(const struct tile *tile)
{
    return tile->worker != ANY_WORKER &&
           starpu_worker_get_type(tile->worker) == STARPU_OPENCL_WORKER;
}

static struct finish wait_for_tiles(struct plan *plan)
{
    const struct workload *workload = plan->workload;
    struct finish finish = {0};
    for (struct tile *tile = plan->tiles; tile < plan->tiles + plan->tile_count; tile++) {
        if (workload->steps == 1 && is_on_device(tile)) {
            incr_fetch_home(&tile->handles[workload->output], 1);
            finish.device_s = incr_now_s() - plan->step_began_s;
        }
    }
    starpu_task_wait_for_all();
    for (struct tile *tile = plan->tiles; tile < plan->tiles + plan->tile_count; tile++) {
        double *latest_s = is_on_device(tile) ? &finish.device_s : &finish.cores_s;
        *latest_s = fmax(*latest_s, tile->end_s - plan->step_began_s);
    }
    return finish;
}

static void begin(struct plan *plan)
{
    plan->step_began_s = incr_now_s();
    if (isinf(deadline_s))
        deadline_s = plan->step_began_s + limit_s;
}

struct finish plan_try(struct plan *plan)
{
    begin(plan);
    submit_step(plan, 0);
    return wait_for_tiles(plan);
}

struct finish plan_run(struct plan *plan)
{
    static starpu_data_handle_t outputs[MAX_TILES];
    begin(plan);
    for (int step = 0; step < plan->workload->steps; step++) {
        submit_step(plan, step);
        if (plan->workload->fold) {
            starpu_data_acquire_cb(plan->totals, STARPU_R, fold_when_acquired, plan);
            starpu_data_acquire_cb(plan->model, STARPU_RW, fold_when_acquired, plan);
        }
    }
    const struct finish finish = wait_for_tiles(plan);
    for (size_t t = 0; t < plan->tile_count; t++)
        outputs[t] = plan->tiles[t].handles[plan->workload->output];
    incr_fetch_home(outputs, plan->tile_count);
    return finish;
}

void plan_destroy(struct plan *plan)
{
    for (int i = 0; i < plan->codelet->nbuffers; i++) {
        if (plan->whole[i])
            starpu_data_unregister(plan->whole[i]);
        for (size_t t = 0; !plan->whole[i] && t < plan->tile_count; t++)
            starpu_data_unregister(plan->tiles[t].handles[i]);
    }
    starpu_task_wait_for_all();
    incr_codelet_destroy(plan->merge);
    free(plan);
}
