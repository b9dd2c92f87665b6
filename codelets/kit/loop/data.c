#include "codelets/kit/loop/data.h"

#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/reduce.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* A mirror and a fill for each array, or a mirror and the part that passes it by. */
    MAX_OPERANDS = 2 * INCR_LOOP_MAX_ARRAYS
};

/* What a piece on the device uses of an array. */
static struct incr_part part_of(const struct incr_loop_worker *device, int array,
                                struct incr_span span)
{
    const uintptr_t partial = (uintptr_t)device->partials[array];
    if (!partial)
        return incr_part_of_span(device->loop, array, span);
    return (struct incr_part){partial, {partial, partial + incr_partial_bytes(device, array)}};
}

int incr_data_begin_run(struct incr_loop *loop)
{
    for (int d = 0; d < loop->device_count; d++) {
        struct incr_loop_worker *device = &loop->workers[d];
        for (int i = 0; i < loop->array_count; i++) {
            if (incr_is_split(&loop->spec.arrays[i]))
                continue;
            const struct incr_part part = part_of(device, i, (struct incr_span){0, loop->units});
            struct incr_mirror **own = &device->own[i];
            if (*own && (device->kept[i] || (*own)->part.base != part.base)) {
                incr_mirror_destroy(*own);
                *own = NULL;
            }
            if (*own && !device->partials[i])
                incr_mirror_forget(*own, part.bytes);
            if (!*own && !device->kept[i] && !(*own = incr_mirror_create(device->id, part)))
                return -ENOMEM;
        }
    }
    return 0;
}

void incr_data_close(struct incr_loop *loop)
{
    for (int d = 0; d < loop->device_count; d++)
        for (int i = 0; i < loop->array_count; i++) {
            incr_mirror_destroy(loop->workers[d].own[i]);
            loop->workers[d].own[i] = NULL;
        }
}

static int add_operand(struct starpu_task *task, starpu_data_handle_t handle,
                       enum starpu_data_access_mode mode)
{
    task->dyn_handles[task->nbuffers] = handle;
    task->dyn_modes[task->nbuffers] = mode;
    return task->nbuffers++;
}

/* A piece that passes a mirror by holds it all the same, so that its own parts do not evict it. */
static void attach_array(struct incr_job *job, int index, struct starpu_task *task)
{
    const struct incr_loop_array *array = &job->loop->spec.arrays[index];
    const struct incr_loop_worker *device = job->worker;
    struct incr_mirror *mirror = device->kept[index] ? device->kept[index] : device->own[index];
    struct incr_place *place = &job->places[index];
    *place = (struct incr_place){.part = part_of(device, index, job->order.span)};
    const struct incr_bytes bytes = place->part.bytes;
    if (incr_bytes_are_empty(bytes))
        return;
    if (mirror)
        add_operand(task, mirror->handle, STARPU_R);
    if (mirror && (job->order.is_kept || !incr_is_split(array))) {
        place->mirror = mirror;
        if (incr_is_split(array) && incr_is_read(array))
            place->handle = incr_mirror_fill(mirror, bytes, &place->fill);
    } else {
        starpu_vector_data_register(&place->handle, STARPU_MAIN_RAM, bytes.start, 1,
                                    bytes.end - bytes.start);
        starpu_data_set_sequential_consistency_flag(place->handle, 0);
    }
    if (place->handle)
        place->buffer =
            add_operand(task, place->handle, place->mirror ? STARPU_R : incr_mode_of(array));
}

void incr_data_attach(struct incr_job *job, struct starpu_task *task)
{
    task->dyn_handles = calloc(MAX_OPERANDS, sizeof(starpu_data_handle_t));
    task->dyn_modes = calloc(MAX_OPERANDS, sizeof *task->dyn_modes);
    STARPU_ASSERT_MSG(task->dyn_handles && task->dyn_modes, "out of memory");
    for (int i = 0; i < job->loop->array_count; i++)
        attach_array(job, i, task);
    job->worker->has_partials = true;
}

bool incr_data_hold(struct incr_job *job)
{
    struct incr_loop_worker *device = job->worker;
    bool is_there = true;
    for (int i = 0; i < job->loop->array_count; i++) {
        struct incr_place *place = &job->places[i];
        *place = (struct incr_place){.part = part_of(device, i, job->order.span),
                                     .mirror = device->kept[i] ? device->kept[i] : device->own[i]};
        if (place->mirror)
            pthread_mutex_lock(&place->mirror->lock);
        is_there &=
            place->mirror ? place->mirror->memory != 0 : incr_bytes_are_empty(place->part.bytes);
    }
    if (!is_there)
        incr_data_release(job);
    device->has_partials = is_there;
    return is_there;
}

void incr_data_release(const struct incr_job *job)
{
    for (int i = 0; i < job->loop->array_count; i++)
        if (job->places[i].mirror)
            pthread_mutex_unlock(&job->places[i].mirror->lock);
}

static struct incr_queue queue_of(const struct incr_job *job, void *handle)
{
    return (struct incr_queue){job->worker->driver, .handle = handle};
}

void incr_data_enter(struct incr_job *job, void *const *buffers, void *queue)
{
    const struct incr_queue own = queue_of(job, queue);
    for (int i = 0; i < job->loop->array_count; i++) {
        const struct incr_loop_array *array = &job->loop->spec.arrays[i];
        struct incr_place *place = &job->places[i];
        const struct incr_bytes bytes = place->part.bytes, none = {0};
        if (place->mirror) {
            place->memory = incr_mirror_read(place->mirror, incr_is_read(array) ? bytes : none,
                                             place->fill, &own);
            place->offset_bytes = bytes.start - place->mirror->part.base;
            if (incr_is_reduced(array))
                incr_reduce_note_writes(job->worker, i);
            else if (incr_is_written(array))
                incr_mirror_write(place->mirror, bytes);
        } else if (place->handle && own.driver == &incr_cuda_driver) {
            place->memory = STARPU_VECTOR_GET_PTR(buffers[place->buffer]);
        } else if (place->handle) {
            place->memory = STARPU_VECTOR_GET_DEV_HANDLE(buffers[place->buffer]);
            place->offset_bytes = STARPU_VECTOR_GET_OFFSET(buffers[place->buffer]);
        }
    }
    job->launched_us = starpu_timing_now();
}

/* With its last piece, a device sends its partial results too, so that the caller need not ask for
 * them and wait again. */
void incr_data_leave(const struct incr_job *job, void *queue)
{
    const struct incr_queue own = queue_of(job, queue);
    for (int i = 0; job->order.is_last && i < job->loop->array_count; i++)
        if (job->worker->partials[i])
            incr_mirror_send_home(job->places[i].mirror, job->places[i].part.bytes, &own);
}

static bool must_come_home(const struct incr_job *job, int array)
{
    return job->places[array].handle && !job->places[array].mirror &&
           incr_is_written(&job->loop->spec.arrays[array]);
}

static void end_trip(void *arg)
{
    struct incr_job *job = arg;
    if (atomic_fetch_sub(&job->trips, 1) > 1)
        return;
    for (int i = 0; i < job->loop->array_count; i++) {
        if (must_come_home(job, i))
            starpu_data_release(job->places[i].handle);
        if (job->places[i].handle)
            starpu_data_unregister_submit(job->places[i].handle);
    }
    job->arrived(job);
}

void incr_data_send_home(struct incr_job *job, void (*arrived)(struct incr_job *job))
{
    job->arrived = arrived;
    job->trips = 1;
    for (int i = 0; i < job->loop->array_count; i++) {
        if (must_come_home(job, i)) {
            job->trips++;
            starpu_data_acquire_cb(job->places[i].handle, STARPU_R, end_trip, job);
        }
    }
    end_trip(job);
}
