#include "codelets/kit/loop/dispatch.h"

#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/reduce.h"
#include "scheduler/starpu/witness.h"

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
    for (int i = 0; i < loop->array_count; i++) {
        const struct incr_loop_array *array = &loop->spec.arrays[i];
        const size_t offset_bytes = incr_is_split(array) ? piece.first * array->bytes : 0;
        piece.arrays[i] =
            incr_is_reduced(array) ? job->partials[i] : (char *)array->data + offset_bytes;
    }
    return piece;
}

static void send_home(void *job)
{
    incr_data_send_home(job, finish_job);
}

static void submit(struct incr_job *job, const struct incr_loop_worker *worker)
{
    struct incr_loop *loop = job->loop;
    struct starpu_task *task = starpu_task_create();
    task->cl = worker->is_device ? loop->device_codelet : &loop->core_codelet;
    for (int i = 0; i < task->cl->nbuffers; i++)
        task->handles[i] = incr_data_handle(job, i);
    task->cl_arg = task->callback_arg = job;
    task->callback_func = worker->is_device ? send_home : finish_job;
    task->execute_on_a_specific_worker = 1;
    task->workerid = (unsigned)worker->id;
    task->tag_id = INCR_WITNESS_LOOP_TAG;
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

static void start_job(struct incr_job *job)
{
    const struct incr_loop_worker *worker = &job->loop->workers[job->order.worker];
    if (worker->is_device)
        incr_data_attach(job);
    if (job->order.kind == INCR_ORDER_RELEASE) {
        send_home(job);
        return;
    }
    if (worker->is_device)
        incr_reduce_start(job, true);
    submit(job, worker);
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
    if (order.kind != INCR_ORDER_RELEASE) {
        loop->stats.pieces++;
        loop->stats.device_items += worker->is_device ? job->piece.count : 0;
    }
    return job;
}

/* Under the lock, which it drops to start each job, since StarPU may call back at once. */
static void start_jobs(struct incr_loop *loop)
{
    loop->dispatchers++;
    for (struct incr_job *job; (job = next_job(loop));) {
        pthread_mutex_unlock(&loop->lock);
        start_job(job);
        pthread_mutex_lock(&loop->lock);
    }
    loop->dispatchers--;
}

/* Under the lock. Once this holds, no other thread will touch the loop. */
static bool is_over(const struct incr_loop *loop)
{
    return incr_sizer_has_ended(loop->sizer) && loop->dispatchers == 0;
}

static void finish_job(void *job)
{
    const struct incr_job *done = job;
    struct incr_loop *loop = done->loop;
    pthread_mutex_lock(&loop->lock);
    incr_sizer_done(loop->sizer, &done->order, starpu_timing_now());
    start_jobs(loop);
    if (is_over(loop))
        pthread_cond_signal(&loop->has_ended);
    pthread_mutex_unlock(&loop->lock);
}

void incr_loop_dispatch(struct incr_loop *loop)
{
    const double began_us = starpu_timing_now();
    incr_data_begin_run(loop);
    pthread_mutex_lock(&loop->lock);
    incr_sizer_begin(loop->sizer, starpu_timing_now());
    start_jobs(loop);
    while (!is_over(loop))
        pthread_cond_wait(&loop->has_ended, &loop->lock);
    pthread_mutex_unlock(&loop->lock);
    incr_data_end_run(loop);

    loop->stats.seconds += (starpu_timing_now() - began_us) * SECONDS_PER_US;
    loop->stats.calibration_seconds += incr_sizer_calibration_us(loop->sizer) * SECONDS_PER_US;
}
