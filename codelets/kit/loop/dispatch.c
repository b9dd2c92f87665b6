/* Only the caller submits tasks, since a submission waits while StarPU's limit on submitted tasks
 * is reached, and a callback must not wait. A core's task regenerates itself for the next piece. */
#include "codelets/kit/loop/dispatch.h"

#include "codelets/kit/loop/data.h"
#include "codelets/kit/loop/keep.h"
#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/reduce.h"
#include "codelets/kit/loop/roster.h"
#include "codelets/kit/loop/shortcut.h"
#include "codelets/kit/loop/team.h"
#include "scheduler/starpu/witness.h"

#include <errno.h>
#include <math.h>
#include <sched.h>

static const double SECONDS_PER_US = 1e-6;
/* After this long, the time that it takes to wake from sleep is under 1% of the wait. */
static const double SPIN_US = 10e3;

/* Under the lock: takes all the orders that there are. Returns whether `own` got one. The caller is
 * to submit the others. */
static bool take_orders(struct incr_loop *loop, const struct incr_job *own)
{
    bool has_own = false;
    for (struct incr_order order; incr_sizer_next(loop->sizer, starpu_timing_now(), &order);) {
        struct incr_job *job = &loop->workers[order.worker].jobs[order.slot];
        job->order = order;
        job->piece = incr_piece_of(loop, job->worker, order.span);
        loop->stats.pieces++;
        loop->stats.device_items += job->worker->driver ? job->piece.count : 0;
        has_own |= job == own;
        if (job != own) {
            job->next = NULL;
            *loop->end = job;
            loop->end = &job->next;
        }
    }
    return has_own;
}

/* Returns whether the job, if it is a core's, has another piece. If not, the loop may be gone. */
static bool finish(struct incr_job *job)
{
    struct incr_loop *loop = job->loop;
    pthread_mutex_lock(&loop->lock);
    if (loop->has_failed)
        incr_sizer_abandon(loop->sizer);
    incr_sizer_done(loop->sizer, &job->order, job->compute_us, starpu_timing_now());
    const bool goes_on = take_orders(loop, job->worker->driver ? NULL : job);
    if (loop->unsent || incr_sizer_has_ended(loop->sizer))
        sem_post(&loop->has_news);
    pthread_mutex_unlock(&loop->lock);
    return goes_on;
}

static void end_on_core(void *job)
{
    struct starpu_task *task = starpu_task_get_current();
    task->regenerate = finish(job);
    task->destroy = !task->regenerate;
}

static void arrive_home(struct incr_job *job)
{
    finish(job);
}

static void end_on_device(void *arg)
{
    struct incr_job *job = arg;
    const double now_us = starpu_timing_now();
    job->compute_us = now_us - fmax(job->launched_us, job->worker->computed_us);
    job->worker->computed_us = now_us;
    incr_data_send_home(job, arrive_home);
}

static void submit(struct incr_job *job)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = job->loop->codelet;
    task->cl_arg = task->callback_arg = job;
    task->callback_func = job->worker->driver ? end_on_device : end_on_core;
    task->execute_on_a_specific_worker = 1;
    task->workerid = (unsigned)job->worker->id;
    task->tag_id = INCR_WITNESS_LOOP_TAG;
    if (job->worker->driver)
        incr_data_attach(job, task);
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

/* StarPU's own waits spin. If the thread has woken on the core of a device's driver, that costs a
 * whole time slice. So it spins only where the workers leave it a core. */
static void await_news(struct incr_loop *loop)
{
    for (const double until_us = starpu_timing_now() + SPIN_US;
         loop->has_spare_core && starpu_timing_now() < until_us; sched_yield())
        if (sem_trywait(&loop->has_news) == 0)
            return;
    sem_wait(&loop->has_news);
}

static void run_as_tasks(struct incr_loop *loop)
{
    incr_team_dismiss();
    pthread_mutex_lock(&loop->lock);
    loop->end = &loop->unsent;
    take_orders(loop, NULL);
    while (!incr_sizer_has_ended(loop->sizer)) {
        struct incr_job *job = loop->unsent;
        loop->unsent = NULL;
        loop->end = &loop->unsent;
        pthread_mutex_unlock(&loop->lock);
        if (!job)
            await_news(loop);
        for (struct incr_job *next; job; job = next) {
            next = job->next;
            submit(job);
        }
        pthread_mutex_lock(&loop->lock);
    }
    while (sem_trywait(&loop->has_news) == 0)
        continue;
    pthread_mutex_unlock(&loop->lock);
    loop->stats.calibration_seconds += incr_sizer_calibration_us(loop->sizer) * SECONDS_PER_US;
}

static int run(struct incr_loop *loop, struct incr_shortcut shortcut)
{
    const int status = shortcut.team_size ? 0 : incr_data_begin_run(loop);
    if (status != 0)
        return status;
    for (int w = loop->device_count;
         !shortcut.team_size && shortcut.device < 0 && w < loop->worker_count; w++)
        incr_sizer_set_away(loop->sizer, w,
                            starpu_worker_is_blocked_in_parallel(loop->workers[w].id));
    incr_sizer_begin(loop->sizer, starpu_timing_now());
    incr_sizer_skip(loop->sizer, loop->done_units);
    loop->done_units = 0;
    if (!incr_shortcut_run(loop, shortcut))
        run_as_tasks(loop);
    return incr_reduce_end_run(loop);
}

int incr_loop_dispatch(struct incr_loop *loop)
{
    incr_roster_lock();
    const double began_us = starpu_timing_now();
    const bool keeps = incr_loop_keeps(loop);
    const struct incr_shortcut shortcut = incr_sizer_shortcut(loop->sizer);
    incr_keep_begin_run(loop, !shortcut.team_size);
    if (!keeps)
        incr_roster_unlock();

    loop->has_failed = false;
    const int status = run(loop, shortcut);
    const double run_us = starpu_timing_now() - began_us;
    if (status != 0 || loop->has_failed)
        incr_sizer_abandon(loop->sizer);
    incr_sizer_end(loop->sizer, run_us);
    loop->stats.seconds += run_us * SECONDS_PER_US;
    if (keeps)
        incr_roster_unlock();
    return loop->has_failed ? -ECANCELED : status;
}
