#include "codelets/kit/loop/data.h"

#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/loop/wait.h"

#include <errno.h>
#include <stdlib.h>

enum {
    CACHE_LINE_BYTES = 64,
    MAX_OPERANDS = INCR_LOOP_MAX_ARRAYS * INCR_MAX_RANGES
};

/* Whole cache lines, so that no two cores write to the same one. */
static size_t partial_bytes(const struct incr_loop_array *array)
{
    return incr_is_reduced(array) ? (array->bytes / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES : 0;
}

/* Returns the memory after the job's. */
static char *give_partials(struct incr_job *job, char *memory)
{
    for (int i = 0; i < job->loop->array_count; i++) {
        const struct incr_loop_array *array = &job->loop->spec.arrays[i];
        if (!incr_is_reduced(array))
            continue;
        job->partials[i] = memory;
        if (job->worker->is_device)
            job->partial_handles[i] = incr_register_bytes(
                (struct incr_bytes){(uintptr_t)memory, (uintptr_t)memory + array->bytes});
        memory += partial_bytes(array);
    }
    if (job->worker->is_device)
        incr_reduce_clear(job);
    return memory;
}

int incr_data_open(struct incr_loop *loop)
{
    size_t job_bytes = 0;
    for (int i = 0; i < loop->array_count; i++)
        job_bytes += partial_bytes(&loop->spec.arrays[i]);
    for (int w = 0; job_bytes > 0 && w < loop->worker_count; w++) {
        struct incr_loop_worker *worker = &loop->workers[w];
        const int jobs = worker->is_device ? INCR_DEVICE_DEPTH : 1;
        char *memory = worker->is_device ? incr_pinned_alloc(jobs * job_bytes)
                                         : aligned_alloc(CACHE_LINE_BYTES, job_bytes);
        worker->partials = memory;
        if (!memory)
            return -ENOMEM;
        for (int slot = 0; slot < jobs; slot++)
            memory = give_partials(&worker->jobs[slot], memory);
    }
    return 0;
}

void incr_data_close(struct incr_loop *loop)
{
    for (int w = 0; w < loop->worker_count; w++) {
        const struct incr_loop_worker *worker = &loop->workers[w];
        for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++)
            for (int i = 0; i < loop->array_count; i++)
                if (worker->jobs[slot].partial_handles[i])
                    starpu_data_unregister(worker->jobs[slot].partial_handles[i]);
        (worker->is_device ? incr_pinned_free : free)(worker->partials);
    }
}

/* Starts to take the job's partial results from its device, and returns how many there are. */
static int claim_partials(const struct incr_job *job, sem_t *arrived)
{
    int count = 0;
    for (int i = 0; job->has_partials && i < job->loop->array_count; i++) {
        if (job->partial_handles[i]) {
            starpu_data_acquire_cb(job->partial_handles[i], STARPU_RW, incr_post, arrived);
            count++;
        }
    }
    return count;
}

/* A loop that has run before sends the cleared copies back at once, to be there for the next run.
 */
static void merge_from_device(struct incr_job *job)
{
    if (!job->has_partials)
        return;
    incr_reduce_merge(job);
    incr_reduce_clear(job);
    for (int i = 0; i < job->loop->array_count; i++) {
        if (!job->partial_handles[i])
            continue;
        starpu_data_release(job->partial_handles[i]);
        if (job->loop->stats.seconds > 0)
            starpu_data_prefetch_on_node(job->partial_handles[i], job->worker->node, 1);
    }
}

void incr_data_end_run(struct incr_loop *loop)
{
    sem_t arrived;
    sem_init(&arrived, 0, 0);
    int count = 0;
    for (int d = 0; d < loop->device_count; d++)
        for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++)
            count += claim_partials(&loop->workers[d].jobs[slot], &arrived);
    for (int w = loop->device_count; w < loop->worker_count; w++)
        incr_reduce_merge(&loop->workers[w].jobs[0]);
    incr_wait(&arrived, count);
    sem_destroy(&arrived);
    for (int d = 0; d < loop->device_count; d++)
        for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++)
            merge_from_device(&loop->workers[d].jobs[slot]);

    for (int i = 0; i < loop->array_count; i++) {
        if (loop->shared[i])
            starpu_data_unregister_no_coherency(loop->shared[i]);
        loop->shared[i] = NULL;
    }
}

struct operands {
    struct starpu_data_descr of[MAX_OPERANDS];
    int count;
};

static int add_operand(struct operands *operands, starpu_data_handle_t handle,
                       enum starpu_data_access_mode mode)
{
    operands->of[operands->count] = (struct starpu_data_descr){handle, mode};
    return operands->count++;
}

static void use_mirror(struct incr_mirror *mirror, const struct incr_loop_array *array,
                       struct incr_bytes bytes, struct operands *operands)
{
    starpu_data_handle_t handles[INCR_MAX_RANGES];
    const int count = incr_is_read(array) ? incr_mirror_fill(mirror, bytes, handles) : 0;
    for (int i = 0; i < count; i++)
        add_operand(operands, handles[i], STARPU_R);
    if (incr_is_written(array))
        incr_mirror_write(mirror, bytes);
}

static struct incr_place find_place(struct incr_job *job, int index, struct operands *operands)
{
    struct incr_loop *loop = job->loop;
    const struct incr_loop_array *array = &loop->spec.arrays[index];
    struct incr_mirror *mirror = job->worker->mirrors[index];
    struct incr_place place = {incr_part_of_span(loop, index, job->order.span), NULL, -1};
    job->streamed[index] = NULL;
    if (incr_bytes_are_empty(place.part.bytes))
        return place;
    if (mirror && (job->order.is_kept || !incr_is_split(array))) {
        use_mirror(mirror, array, place.part.bytes, operands);
        place.mirror = mirror;
        return place;
    }
    starpu_data_handle_t *handle = incr_is_reduced(array) ? &job->partial_handles[index]
                                   : incr_is_split(array) ? &job->streamed[index]
                                                          : &loop->shared[index];
    if (!*handle)
        *handle = incr_register_bytes(place.part.bytes);
    place.buffer = add_operand(operands, *handle, incr_mode_of(array));
    return place;
}

void incr_data_attach(struct incr_job *job, struct starpu_task *task)
{
    struct operands operands;
    operands.count = 0;
    for (int i = 0; i < job->loop->array_count; i++)
        job->places[i] = find_place(job, i, &operands);
    job->has_partials = true;

    task->nbuffers = operands.count;
    if (operands.count > STARPU_NMAXBUFS) {
        task->dyn_handles = calloc((size_t)operands.count, sizeof(starpu_data_handle_t));
        task->dyn_modes = calloc((size_t)operands.count, sizeof *task->dyn_modes);
        STARPU_ASSERT_MSG(task->dyn_handles && task->dyn_modes, "out of memory");
    }
    for (int i = 0; i < operands.count; i++) {
        (task->dyn_handles ? task->dyn_handles : task->handles)[i] = operands.of[i].handle;
        (task->dyn_modes ? task->dyn_modes : task->modes)[i] = operands.of[i].mode;
    }
    job->task = task;
}

/* What must be home before the job is done. With its last piece, a device sends its partial results
 * too, so that the caller need not ask for them and wait again. */
static starpu_data_handle_t homeward(const struct incr_job *job, int array)
{
    if (!incr_is_written(&job->loop->spec.arrays[array]))
        return NULL;
    return job->streamed[array] ? job->streamed[array]
           : job->order.is_last ? job->partial_handles[array]
                                : NULL;
}

static void end_trip(void *arg)
{
    struct incr_job *job = arg;
    if (atomic_fetch_sub(&job->trips, 1) > 1)
        return;
    for (int i = 0; i < job->loop->array_count; i++) {
        if (homeward(job, i))
            starpu_data_release(homeward(job, i));
        if (job->streamed[i])
            starpu_data_unregister_submit(job->streamed[i]);
    }
    job->arrived(job);
}

static bool fills_mirror(const struct incr_job *job, int buffer)
{
    for (int i = 0; i < job->loop->array_count; i++)
        if (job->places[i].buffer == buffer)
            return false;
    return true;
}

void incr_data_send_home(struct incr_job *job, void (*arrived)(void *job))
{
    for (int i = 0; i < job->task->nbuffers; i++)
        if (fills_mirror(job, i))
            starpu_data_unregister_submit(STARPU_TASK_GET_HANDLE(job->task, i));
    job->arrived = arrived;
    job->trips = 1;
    for (int i = 0; i < job->loop->array_count; i++) {
        if (homeward(job, i)) {
            job->trips++;
            starpu_data_acquire_cb(homeward(job, i), STARPU_R, end_trip, job);
        }
    }
    end_trip(job);
}
