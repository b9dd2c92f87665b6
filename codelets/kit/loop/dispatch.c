#include "codelets/kit/loop/dispatch.h"

#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/keep.h"
#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/roster.h"
#include "codelets/kit/loop/wait.h"
#include "scheduler/starpu/witness.h"

#include <math.h>

static const double SECONDS_PER_US = 1e-6;

static void finish_job(void *job);

static struct incr_piece describe_piece(const struct incr_job *job)
{
    const struct incr_loop *loop = job->loop;
    struct incr_piece piece = {.first = job->order.span.first * loop->unit_items,
                               .count = job->order.span.units * loop->unit_items,
                               .columns = loop->spec.columns,
                               .arg = loop->spec.arg};
    if (piece.count > loop->spec.items - piece.first)
        piece.count = loop->spec.items - piece.first;
    for (int i = 0; i < loop->array_count; i++)
        piece.arrays[i] = job->partials[i]
                              ? job->partials[i]
                              : (void *)incr_part_of_span(loop, i, job->order.span).base;
    return piece;
}

static void end_on_device(void *arg)
{
    struct incr_job *job = arg;
    const double now_us = starpu_timing_now();
    job->compute_us = now_us - fmax(job->launched_us, job->worker->computed_us);
    job->worker->computed_us = now_us;
    incr_data_send_home(job, finish_job);
}

static void submit(struct incr_job *job)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = job->loop->codelet;
    task->cl_arg = task->callback_arg = job;
    task->callback_func = job->worker->is_device ? end_on_device : finish_job;
    task->execute_on_a_specific_worker = 1;
    task->workerid = (unsigned)job->worker->id;
    task->tag_id = INCR_WITNESS_LOOP_TAG;
    if (job->worker->is_device)
        incr_data_attach(job, task);
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

/* Under the lock. */
static struct incr_job *next_job(struct incr_loop *loop)
{
    struct incr_order order;
    if (!incr_sizer_next(loop->sizer, starpu_timing_now(), &order))
        return NULL;
    struct incr_loop_worker *worker = &loop->workers[order.worker];
    struct incr_job *job = &worker->jobs[order.slot];
    job->order = order;
    job->piece = describe_piece(job);
    loop->stats.pieces++;
    loop->stats.device_items += worker->is_device ? job->piece.count : 0;
    return job;
}

/* Takes over the lock, and releases it. A device's pieces are submitted under the lock, since one
 * may count on the data that the one before it brings. */
static void start_jobs(struct incr_loop *loop)
{
    loop->dispatchers++;
    for (struct incr_job *job; (job = next_job(loop));) {
        const bool is_device = job->worker->is_device;
        if (!is_device)
            pthread_mutex_unlock(&loop->lock);
        submit(job);
        if (!is_device)
            pthread_mutex_lock(&loop->lock);
    }
    loop->dispatchers--;
    /* Once this holds, no other thread will touch the loop. */
    const bool is_over = incr_sizer_has_ended(loop->sizer) && loop->dispatchers == 0;
    pthread_mutex_unlock(&loop->lock);
    if (is_over)
        sem_post(&loop->has_ended);
}

static void finish_job(void *job)
{
    const struct incr_job *done = job;
    struct incr_loop *loop = done->loop;
    pthread_mutex_lock(&loop->lock);
    incr_sizer_done(loop->sizer, &done->order, done->compute_us, starpu_timing_now());
    start_jobs(loop);
}

void incr_loop_dispatch(struct incr_loop *loop)
{
    incr_roster_lock();
    const double began_us = starpu_timing_now();
    const bool keeps = incr_loop_keeps(loop);
    loop->is_running = true;
    incr_keep_begin_run(loop);
    if (!keeps)
        incr_roster_unlock();

    pthread_mutex_lock(&loop->lock);
    const double now_us = starpu_timing_now();
    incr_sizer_begin(loop->sizer, now_us - began_us, now_us);
    start_jobs(loop);
    incr_wait(&loop->has_ended, 1);
    incr_data_end_run(loop);
    loop->is_running = false;

    loop->stats.seconds += (starpu_timing_now() - began_us) * SECONDS_PER_US;
    loop->stats.calibration_seconds += incr_sizer_calibration_us(loop->sizer) * SECONDS_PER_US;
    if (keeps)
        incr_roster_unlock();
}
