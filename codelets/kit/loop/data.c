#include "codelets/kit/loop/data.h"

#include "codelets/kit/loop/reduce.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

enum {
    CACHE_LINE_BYTES = 64
};

static starpu_data_handle_t register_items(const void *data, size_t count, size_t item_bytes)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)data, (uint32_t)count,
                                item_bytes);
    starpu_data_set_sequential_consistency_flag(handle, 0);
    return handle;
}

/* Handles on their way to the caller. starpu_data_acquire() would spin until a transfer ends, and
 * if the caller has woken on the core of the device's driver, that takes a whole time slice. */
struct claims {
    sem_t arrived;
    int count;
};

static void note_arrival(void *arrived)
{
    sem_post(arrived);
}

static void claim(struct claims *claims, starpu_data_handle_t handle,
                  enum starpu_data_access_mode mode)
{
    if (!handle)
        return;
    if (claims->count++ == 0)
        sem_init(&claims->arrived, 0, 0);
    starpu_data_acquire_cb(handle, mode, note_arrival, &claims->arrived);
}

static void wait_for(struct claims *claims)
{
    for (int left = claims->count; left > 0;)
        left -= sem_wait(&claims->arrived) == 0;
    if (claims->count > 0)
        sem_destroy(&claims->arrived);
}

static void release(starpu_data_handle_t handle)
{
    if (handle)
        starpu_data_release(handle);
}

static void unregister_all(const struct incr_handles *handles)
{
    for (int i = 0; i < INCR_LOOP_MAX_ARRAYS; i++)
        if (handles->of[i])
            starpu_data_unregister(handles->of[i]);
}

static int open_partials(struct incr_job *job, bool is_device)
{
    const struct incr_loop *loop = job->loop;
    for (int i = 0; i < loop->array_count; i++) {
        if (!incr_is_reduced(&loop->spec.arrays[i]))
            continue;
        const size_t bytes = incr_partial_bytes(loop, &loop->spec.arrays[i], is_device);
        /* Whole cache lines, so that no two cores write to the same one. */
        job->partials[i] = is_device
                               ? incr_pinned_alloc(bytes)
                               : aligned_alloc(CACHE_LINE_BYTES,
                                               (bytes / CACHE_LINE_BYTES + 1) * CACHE_LINE_BYTES);
        if (!job->partials[i])
            return -ENOMEM;
        if (is_device)
            job->partial_handles.of[i] = register_items(job->partials[i], 1, bytes);
    }
    return 0;
}

int incr_data_open(struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++)
        if (loop->spec.arrays[i].flags & INCR_SHARED)
            loop->shared.of[i] =
                register_items(loop->spec.arrays[i].data, 1, loop->spec.arrays[i].bytes);
    for (int w = 0; w < loop->worker_count; w++) {
        struct incr_loop_worker *worker = &loop->workers[w];
        for (int slot = 0; slot < (worker->is_device ? INCR_DEVICE_DEPTH : 1); slot++)
            if (open_partials(&worker->jobs[slot], worker->is_device) != 0)
                return -ENOMEM;
    }
    return 0;
}

void incr_data_close(struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++)
        incr_data_claim(loop, i, STARPU_R);
    for (int p = 0; p < INCR_MAX_PARCELS; p++)
        unregister_all(&loop->parcels[p]);
    unregister_all(&loop->shared);
    for (int w = 0; w < loop->worker_count; w++) {
        for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++) {
            const struct incr_job *job = &loop->workers[w].jobs[slot];
            unregister_all(&job->partial_handles);
            for (int i = 0; i < loop->array_count; i++)
                (loop->workers[w].is_device ? incr_pinned_free : free)(job->partials[i]);
        }
    }
}

void incr_data_claim(const struct incr_loop *loop, int array, enum starpu_data_access_mode mode)
{
    struct claims claims = {0};
    for (int p = 0; p < INCR_MAX_PARCELS; p++)
        claim(&claims, loop->parcels[p].of[array], mode);
    claim(&claims, loop->shared.of[array], mode);
    wait_for(&claims);
    for (int p = 0; p < INCR_MAX_PARCELS; p++)
        release(loop->parcels[p].of[array]);
    release(loop->shared.of[array]);
}

void incr_data_begin_run(const struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++) {
        const unsigned flags = loop->spec.arrays[i].flags;
        if ((flags & (INCR_READ | INCR_SHARED)) && !(flags & INCR_KEEP))
            incr_data_claim(loop, i, STARPU_W);
    }
}

static void merge_partials(const struct incr_loop *loop, bool of_devices)
{
    for (int w = 0; w < loop->worker_count; w++) {
        struct incr_loop_worker *worker = &loop->workers[w];
        for (int slot = 0; worker->is_device == of_devices && slot < INCR_DEVICE_DEPTH; slot++) {
            incr_reduce_merge(&worker->jobs[slot], of_devices);
            for (int i = 0; i < loop->array_count; i++)
                release(worker->jobs[slot].partial_handles.of[i]);
        }
    }
}

void incr_data_end_run(const struct incr_loop *loop)
{
    struct claims claims = {0};
    for (int w = 0; w < loop->worker_count; w++)
        for (int slot = 0; slot < INCR_DEVICE_DEPTH; slot++)
            for (int i = 0; i < loop->array_count; i++)
                claim(&claims, loop->workers[w].jobs[slot].partial_handles.of[i], STARPU_RW);
    merge_partials(loop, false); /* while the devices' are on their way */
    wait_for(&claims);
    merge_partials(loop, true);
}

void incr_data_attach(struct incr_job *job)
{
    struct incr_loop *loop = job->loop;
    const struct incr_order *order = &job->order;
    if (order->kind == INCR_ORDER_FRESH) {
        for (int i = 0; i < loop->array_count; i++)
            if (incr_is_split(&loop->spec.arrays[i]))
                job->split.of[i] = register_items(job->piece.arrays[i], job->piece.count,
                                                  loop->spec.arrays[i].bytes);
    } else {
        job->split = loop->parcels[order->parcel];
    }
    if (order->parcel != INCR_NO_PARCEL)
        loop->parcels[order->parcel] =
            order->kind == INCR_ORDER_RELEASE ? (struct incr_handles){0} : job->split;
}

starpu_data_handle_t incr_data_handle(const struct incr_job *job, int array)
{
    if (job->split.of[array])
        return job->split.of[array];
    return job->partials[array] ? job->partial_handles.of[array] : job->loop->shared.of[array];
}

static bool is_leaving(const struct incr_job *job)
{
    return job->order.parcel == INCR_NO_PARCEL || job->order.kind == INCR_ORDER_RELEASE;
}

static bool goes_home(const struct incr_job *job, int array)
{
    const unsigned flags = job->loop->spec.arrays[array].flags;
    return (flags & INCR_WRITE) && (is_leaving(job) || !(flags & INCR_KEEP));
}

static void end_trip(void *arg)
{
    struct incr_job *job = arg;
    if (atomic_fetch_sub(&job->trips, 1) > 1)
        return;
    for (int i = 0; i < job->loop->array_count; i++) {
        if (goes_home(job, i))
            starpu_data_release(job->split.of[i]);
        if (job->split.of[i] && is_leaving(job))
            starpu_data_unregister_submit(job->split.of[i]);
    }
    job->arrived(job);
}

void incr_data_send_home(struct incr_job *job, void (*arrived)(void *job))
{
    job->arrived = arrived;
    job->trips = 1;
    for (int i = 0; i < job->loop->array_count; i++) {
        if (goes_home(job, i)) {
            job->trips++;
            starpu_data_acquire_cb(job->split.of[i], STARPU_R, end_trip, job);
        }
    }
    end_trip(job);
}
