#include "codelets/kit/loop/team.h"

#include "codelets/kit/loop/kernel.h"
#include "scheduler/estimate/probe.h"

#include <math.h>
#include <sched.h>
#include <stdalign.h>
#include <time.h>

/* A member waits for the next run for this part of the time that it has served, within these
 * bounds. A wait for all tasks may take that much longer. */
static const double PATIENCE = 1.0 / 8, LEAST_PATIENCE_US = 200, MOST_PATIENCE_US = 2000;
/* Between two looks for other tasks, and for a worker to find one once its member has left. */
static const double POLL_US = 50;

enum {
    LINE_PAIR_BYTES = 128, /* processors fetch cache lines in pairs */
    SPINS = 64             /* between two looks at the clock */
};

enum state {
    IDLE,
    INVITED,
    WORKING
};

/* A member's part is the same in each run, so its data stays in that core's cache. */
static struct seat {
    alignas(LINE_PAIR_BYTES) _Atomic enum state state;
    _Atomic uint64_t next; /* the first unit of its part that nobody has taken */
    uint64_t end;
    struct incr_team_work work;
    atomic_bool is_summoned;
} seats[STARPU_NMAXWORKERS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held through a run of several members */
static atomic_int summoned;
static atomic_bool is_dismissed;

/* Of the callers, for the worker that sleeps. */
static struct {
    alignas(LINE_PAIR_BYTES) atomic_int busy;
    _Atomic double since_us, ended_us; /* the present series of runs */
    atomic_uint failures;              /* sleeps in a row that served few runs */
} callers;
static struct {
    alignas(LINE_PAIR_BYTES) _Atomic double polled_us, yielded_us;
    atomic_int count;
} other_tasks;
static pthread_mutex_t bed = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t alarm_call = PTHREAD_COND_INITIALIZER;

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

/* Its own part first, then what is left of the others'. */
static void take_part(const struct incr_team_work *work, int member)
{
    for (int i = 0; i < work->size; i++) {
        struct seat *seat = &seats[(member + i) % work->size];
        for (uint64_t first;
             seat->next < seat->end &&
             (first = atomic_fetch_add(&seat->next, work->step_units)) < seat->end;) {
            const uint64_t left = seat->end - first;
            work->run(work->context, member,
                      (struct incr_span){first, left < work->step_units ? left : work->step_units});
        }
    }
}

static double patience_us(double served_us)
{
    return fmin(fmax(PATIENCE * served_us, LEAST_PATIENCE_US), MOST_PATIENCE_US);
}

/* StarPU's count takes a lock, on which members that asked together would sleep through the next
 * run. It includes tasks that are running, so the team makes way less often while it stays the
 * same. */
static void make_way(double now_us)
{
    if (!summoned || fabs(now_us - other_tasks.polled_us) < POLL_US)
        return;
    other_tasks.polled_us = now_us;
    const int count = starpu_task_nready() - summoned;
    const bool is_new = atomic_exchange(&other_tasks.count, count) != count;
    if (count > 0 && (is_new || fabs(now_us - other_tasks.yielded_us) > MOST_PATIENCE_US)) {
        other_tasks.yielded_us = now_us;
        incr_team_dismiss();
    }
}

static void serve(struct seat *seat)
{
    const double came_us = starpu_timing_now();
    for (double worked_us = came_us;;) {
        enum state invited = INVITED;
        for (int spin = 0; spin < SPINS && seat->state != INVITED; spin++)
            relax();
        const bool works = seat->state == INVITED &&
                           atomic_compare_exchange_strong(&seat->state, &invited, WORKING);
        if (works) {
            take_part(&seat->work, (int)(seat - seats));
            seat->state = IDLE;
        }
        const double now_us = starpu_timing_now();
        worked_us = works ? now_us : worked_us;
        if (now_us > worked_us + POLL_US && !callers.busy)
            make_way(now_us);
        if (is_dismissed || now_us > worked_us + patience_us(worked_us - came_us))
            return;
    }
}

/* An idle worker spins, and would take half of the caller's time. */
static void stand_aside(void)
{
    const double came_us = starpu_timing_now();
    double nap_us = LEAST_PATIENCE_US, now_us = came_us;
    while (nap_us > 0 && !is_dismissed) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        const long nanoseconds = until.tv_nsec + (long)(1e3 * nap_us), second = 1000000000;
        until = (struct timespec){until.tv_sec + nanoseconds / second, nanoseconds % second};
        pthread_mutex_lock(&bed);
        if (!is_dismissed)
            pthread_cond_clockwait(&alarm_call, &bed, CLOCK_MONOTONIC, &until);
        pthread_mutex_unlock(&bed);
        now_us = starpu_timing_now();
        make_way(now_us);
        const double worked_us = callers.busy ? now_us : callers.ended_us;
        nap_us = worked_us + patience_us(worked_us - came_us) - now_us;
    }
    callers.failures = now_us - came_us < MOST_PATIENCE_US ? callers.failures + 1 : 0;
    callers.since_us = now_us;
}

static void help(void *buffers[], void *arg)
{
    struct seat *seat = arg;
    (void)buffers;
    if (seat == seats)
        stand_aside();
    else
        serve(seat);
    seat->is_summoned = false;
    summoned--;
}

static void summon(int member)
{
    static struct starpu_codelet codelet = {.name = "loop team", .cpu_funcs = {help}};
    static atomic_flag is_introduced = ATOMIC_FLAG_INIT;
    if (seats[member].is_summoned)
        return;
    const int worker = starpu_worker_get_by_type(STARPU_CPU_WORKER, member);
    if (worker < 0 || starpu_worker_is_blocked_in_parallel(worker) ||
        atomic_exchange(&seats[member].is_summoned, true))
        return;
    if (!atomic_flag_test_and_set(&is_introduced))
        incr_loop_introduce(&codelet);
    summoned++;
    is_dismissed = false;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = &seats[member];
    task->execute_on_a_specific_worker = 1;
    task->workerid = (unsigned)worker;
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

/* Alone, the caller takes a worker's core only once its runs have gone on for long enough to repay
 * the worker's last nap. */
static bool wants_core(const struct incr_team_work *work, double now_us)
{
    if (work->has_spare_core || seats[0].is_summoned)
        return false;
    if (fabs(now_us - callers.ended_us) > MOST_PATIENCE_US)
        callers.since_us = now_us;
    return work->size > 1 ||
           incr_probe_pays(&(struct incr_probe){LEAST_PATIENCE_US, 0.5, now_us - callers.since_us,
                                                callers.failures});
}

static void run_together(const struct incr_team_work *work)
{
    pthread_mutex_lock(&lock);
    const uint64_t part = work->units / (uint64_t)work->size, rest = work->units % work->size;
    for (uint64_t member = 0, first = 0; member < (uint64_t)work->size; member++) {
        struct seat *seat = &seats[member];
        atomic_store_explicit(&seat->next, first, memory_order_relaxed);
        seat->end = first += part + (member < rest);
        seat->work = *work;
    }
    for (int member = 1; member < work->size; member++)
        atomic_store_explicit(&seats[member].state, INVITED, memory_order_release);
    take_part(work, 0);
    for (int member = 1; member < work->size; member++) {
        enum state invited = INVITED;
        if (seats[member].state == INVITED)
            atomic_compare_exchange_strong(&seats[member].state, &invited, IDLE);
        /* One that is long in coming may be waiting for this very core. */
        for (unsigned spin = 1; seats[member].state != IDLE; spin++)
            spin % (SPINS * SPINS) ? relax() : (void)sched_yield();
    }
    pthread_mutex_unlock(&lock);
}

void incr_team_run(const struct incr_team_work *work)
{
    const double now_us = starpu_timing_now();
    make_way(now_us);
    /* A submission may wait for the members to leave, so the caller is not yet busy. */
    const bool may_summon = fabs(now_us - other_tasks.yielded_us) > POLL_US;
    for (int member = 0; may_summon && member < work->size; member++)
        if (member > 0 || wants_core(work, now_us))
            summon(member);
    callers.busy++;
    if (work->size > 1)
        run_together(work);
    for (uint64_t first = 0; work->size == 1 && first < work->units; first += work->step_units) {
        const uint64_t left = work->units - first;
        work->run(work->context, 0,
                  (struct incr_span){first, left < work->step_units ? left : work->step_units});
    }
    atomic_store_explicit(&callers.ended_us, starpu_timing_now(), memory_order_relaxed);
    callers.busy--;
}

void incr_team_dismiss(void)
{
    if (!summoned)
        return;
    pthread_mutex_lock(&bed);
    is_dismissed = true;
    pthread_cond_signal(&alarm_call);
    pthread_mutex_unlock(&bed);
}
