/* The planner's entry points: what is done without the lock, and when the lock is taken. */
#include "scheduler/cores/constants.h"
#include "scheduler/place/choose.h"
#include "scheduler/place/events.h"
#include "scheduler/place/idle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct incr_planner *incr_planner_create(struct incr_knowledge *knowledge,
                                         const struct incr_runtime *runtime)
{
    const int workers = knowledge->machine.worker_count;
    const size_t bytes = sizeof(struct incr_planner) + workers * sizeof(struct incr_worker_state);
    struct incr_planner *planner = aligned_alloc(_Alignof(struct incr_planner), bytes);
    if (!planner)
        return NULL;
    memset(planner, 0, bytes);
    planner->generation = 1;
    planner->knowledge = planner->plan.knowledge = knowledge;
    planner->machine = &knowledge->machine;
    planner->runtime = *runtime;
    planner->metered = knowledge->meter;
    planner->plan.graph = &planner->graph;
    planner->plan.hooks =
        (struct incr_plan_hooks){incr_events_prepare, incr_events_set_turn, planner};
    incr_rank_show(&planner->front, INCR_NO_RANK);
    for (int w = 0; w < workers; w++)
        planner->workers[w].idle = true;
    if (incr_logs_init(&planner->logs, workers) &&
        incr_cores_init(&planner->cores, planner->machine))
        return planner;
    incr_planner_destroy(planner);
    return NULL;
}

void incr_planner_destroy(struct incr_planner *planner)
{
    if (!planner)
        return;
    if (planner->logs.count)
        incr_events_collect(planner);
    incr_graph_destroy(&planner->graph);
    incr_cores_destroy(&planner->cores);
    incr_logs_destroy(&planner->logs);
    free(planner);
}

struct incr_cores *incr_planner_cores(struct incr_planner *planner)
{
    return &planner->cores;
}

void incr_planner_set_member(struct incr_planner *planner, int worker, bool member, double now_us)
{
    if (planner->workers[worker].member == member)
        return;
    planner->workers[worker].member = member;
    if (planner->cores.index[worker] >= 0)
        planner->cores.absent[planner->cores.index[worker]] = !member;
    incr_plan_add_members(&planner->plan, incr_device_of(planner, worker), member ? 1 : -1);
    incr_routes_set_devices(&planner->routes, planner->machine, planner->plan.prices.devices);
    incr_idle_stir(planner, UINT32_MAX, now_us);
}

uint32_t incr_planner_devices(const struct incr_planner *planner)
{
    return planner->routes.cores | planner->routes.accelerators;
}

int incr_planner_disk_tasks(const struct incr_planner *planner)
{
    return planner->disk_tasks;
}

void incr_planner_results_leave(struct incr_planner *planner, bool leave)
{
    if (planner->results_leave != leave)
        planner->results_leave = leave;
}

void incr_planner_look_for_edges(struct incr_planner *planner)
{
    if (!planner->hidden_edges)
        planner->hidden_edges = true;
}

bool incr_planner_is_brief(const struct incr_planner *planner, uint32_t print)
{
    return incr_routes_is_brief(&planner->routes, print);
}

bool incr_planner_follows_all(const struct incr_planner *planner)
{
    return planner->metered || !planner->routes.only_brief;
}

struct incr_task *incr_planner_draw(struct incr_planner *planner, int thread, int use_count)
{
    return incr_log_draw(&planner->logs, thread, use_count);
}

void incr_planner_submit(struct incr_planner *planner, struct incr_task *task, double now_us)
{
    atomic_store_explicit(&task->turn, task->sequence, memory_order_relaxed);
    incr_log_post(&planner->logs, -1, task, INCR_ENTRY_SUBMITTED, now_us);
}

static bool has_chores(const struct incr_planner *planner, double now_us)
{
    return now_us >= atomic_load_explicit(&planner->chores_us, memory_order_relaxed);
}

static void catch_up(struct incr_planner *planner, double now_us)
{
    incr_events_collect(planner);
    const bool only_brief = planner->routes.only_brief;
    if ((!only_brief || planner->ready.count) && incr_plan_update(&planner->plan, now_us) &&
        !only_brief)
        incr_cores_reorder(&planner->cores);
    atomic_store_explicit(&planner->chores_us, now_us + BRIEF_US, memory_order_relaxed);
}

/* Lets go of the lock, and then does all that might block, or run the program's callbacks. */
static void release(struct incr_planner *planner, int worker)
{
    const struct incr_runtime *runtime = &planner->runtime;
    const struct incr_errands errands = planner->errands;
    int sleepers[INCR_MAX_WORKERS];
    const int count = runtime->wake ? incr_idle_sleepers(planner, sleepers) : 0;
    planner->errands = (struct incr_errands){0};
    incr_rank_show(&planner->front, incr_choose_front(planner));
    planner->filed = planner->ready.count;
    runtime->unlock();

    for (int i = 0; i < errands.fetch_count; i++) {
        runtime->prefetch(errands.fetches[i]->user, worker);
        errands.fetches[i]->fetcher = -1;
    }
    for (struct incr_task *task = errands.rejected, *next; task; task = next) {
        next = task->older;
        runtime->reject(runtime->context, task->user);
        incr_log_return(&planner->logs, task);
    }
    for (int i = 0; i < count; i++)
        runtime->wake(runtime->context, sleepers[i]);
}

void incr_planner_settle(struct incr_planner *planner)
{
    planner->runtime.lock();
    incr_events_collect(planner);
    release(planner, -1);
}

/* Where workers sleep: wakes one for the tasks in the cores' queues, trying `first` first. Once all
 * cores have left the context, that has to be an accelerator. */
static void wake_for_cores(struct incr_planner *planner, int first)
{
    const int workers = planner->machine->worker_count;
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < workers; i++) {
        const int worker = (first + i) % workers, index = planner->cores.index[worker];
        if ((index < 0 ? !planner->routes.cores : !planner->cores.absent[index]) &&
            planner->workers[worker].idle &&
            atomic_exchange(&planner->workers[worker].idle, false)) {
            planner->runtime.wake(planner->runtime.context, worker);
            if (index >= 0)
                return;
        }
    }
}

void incr_planner_push(struct incr_planner *planner, int thread, struct incr_job job,
                       uint32_t affinity, double now_us)
{
    struct incr_task *task = job.task;
    const bool on_cores =
        task ? incr_routes_to_cores(&planner->routes, task) : planner->routes.cores;
    if (task) {
        task->on_cores = on_cores;
        if (task->on_disk)
            planner->disk_tasks++;
        if (on_cores)
            task->implementation = __builtin_ctz(
                incr_ability_of(task)
                    ->implementations[incr_device_of(planner, planner->cores.cores->worker)] |
                0x80);
        task->priority = job.rank.priority;
        task->releaser = thread;
        task->released_by = thread < 0 ? 0 : planner->workers[thread].releaser;
        job.rank.turn = incr_turn_of(task);
        incr_log_post(&planner->logs, thread, task, INCR_ENTRY_READY, now_us);
    }
    if (task && !on_cores) {
        if (planner->runtime.wake)
            incr_planner_settle(planner);
        else if (!planner->mail)
            planner->mail = true;
        return;
    }
    const int core =
        on_cores ? incr_cores_push(&planner->cores, thread, job, affinity, now_us) : -1;
    if (core >= 0 && planner->runtime.wake)
        wake_for_cores(planner, core);
    if (core >= 0)
        return;
    if (task) { /* to the plan, it has run in no time */
        incr_task_shut(task);
        task->worker = planner->cores.cores->worker;
        incr_log_post(&planner->logs, thread, task, INCR_ENTRY_TAKEN, now_us);
        incr_log_post(&planner->logs, thread, task, INCR_ENTRY_ENDED, now_us);
    }
    planner->runtime.reject(planner->runtime.context, job.user);
}

static void note_taken(struct incr_planner *planner, struct incr_task *task, int worker,
                       double now_us)
{
    incr_task_shut(task);
    task->worker = worker;
    planner->workers[worker].posted = true;
    incr_log_post(&planner->logs, worker, task, INCR_ENTRY_TAKEN, now_us);
}

/* Where workers sleep, one that was woken for a task may have found another. */
static void pass_call_on(struct incr_planner *planner, int worker)
{
    if (!planner->runtime.wake)
        return;
    planner->workers[worker].idle = false;
    if (incr_cores_backlog(&planner->cores))
        wake_for_cores(planner, worker);
}

static struct incr_pick pick_for(struct incr_planner *planner, int worker, bool aside,
                                 double now_us)
{
    if (aside || (planner->cores.index[worker] < 0 && planner->routes.cores))
        return (struct incr_pick){NULL, INCR_NO_RANK};
    return incr_cores_pick(&planner->cores, worker, planner->runtime.wake ? INFINITY : now_us);
}

/* Whether one of the tasks that are placed under the lock may go before `pick`. */
static bool is_outranked(const struct incr_planner *planner, struct incr_pick pick)
{
    return !pick.core || incr_rank_precedes(incr_rank_load(&planner->front), pick.rank);
}

/* A worker waits for the lock only if it has to. For the rest it tries, and else does without. */
static bool gets_lock(struct incr_planner *planner, int worker, struct incr_pick pick,
                      double now_us)
{
    const struct incr_worker_state *state = &planner->workers[worker];
    const bool sleeps = planner->runtime.wake;
    const bool asks = is_outranked(planner, pick) && incr_idle_has_news(planner, worker, now_us);
    const int64_t priority = incr_rank_load(&planner->front).priority;
    if ((asks && (sleeps || (pick.core && priority > pick.rank.priority))) ||
        ((state->owes || (sleeps && state->posted)) && planner->filed)) {
        planner->runtime.lock();
        return true;
    }
    return (asks || planner->mail || (state->posted && has_chores(planner, now_us))) &&
           planner->runtime.try_lock();
}

/* Returns false if another core was quicker to the task that it had picked. */
static bool try_pop(struct incr_planner *planner, int worker, bool aside, double now_us,
                    struct incr_job *job)
{
    struct incr_worker_state *state = &planner->workers[worker];
    if (planner->runtime.wake) {
        state->idle = true;
        atomic_thread_fence(memory_order_seq_cst);
    }
    struct incr_pick pick = pick_for(planner, worker, aside, now_us);
    if (gets_lock(planner, worker, pick, now_us)) {
        state->posted = state->owes = false;
        catch_up(planner, now_us);
        pick = pick_for(planner, worker, aside, now_us);
        if ((job->task = incr_choose(planner, worker, pick.rank, now_us)))
            job->user = job->task->user;
        if (job->task || pick.core)
            state->idle = false;
        release(planner, worker);
    }
    if (job->user || !pick.core)
        return true;
    *job = incr_cores_take(&planner->cores, worker, pick);
    if (job->task)
        note_taken(planner, job->task, worker, now_us);
    return job->user;
}

struct incr_job incr_planner_pop(struct incr_planner *planner, int worker, bool aside,
                                 double now_us)
{
    struct incr_job job = {0};
    planner->workers[worker].releaser = 0;
    planner->workers[worker].alarm_us = INFINITY;
    while (!try_pop(planner, worker, aside, now_us, &job) && planner->runtime.wake)
        ;
    if (job.user)
        pass_call_on(planner, worker);
    return job;
}

void incr_planner_claim(struct incr_planner *planner, struct incr_task *task, int worker,
                        double now_us)
{
    planner->workers[worker].releaser = 0;
    if (task)
        note_taken(planner, task, worker, now_us);
    pass_call_on(planner, worker);
    if (planner->runtime.wake && planner->filed) {
        incr_planner_settle(planner);
    } else if (task && has_chores(planner, now_us) && planner->runtime.try_lock()) {
        catch_up(planner, now_us); /* the worker may never have to ask for a task */
        release(planner, worker);
    }
}

/* A time of 0 means "not yet", so a clock that reads 0 is nudged. */
static double nonzero(double time_us)
{
    return time_us ? time_us : 1e-9;
}

void incr_task_start(struct incr_task *task, double now_us)
{
    atomic_store_explicit(&task->start_us, nonzero(now_us), memory_order_relaxed);
}

void incr_task_stop(struct incr_task *task, double now_us)
{
    atomic_store_explicit(&task->end_us, nonzero(now_us), memory_order_relaxed);
}

void incr_planner_end(struct incr_planner *planner, struct incr_task *task, double now_us)
{
    struct incr_worker_state *state = &planner->workers[task->worker];
    state->posted = true;
    state->owes |= !task->on_cores;
    state->releaser = task->sequence + 1;
    incr_log_post(&planner->logs, task->worker, task, INCR_ENTRY_ENDED, now_us);
}

double incr_planner_alarm_us(const struct incr_planner *planner, int worker)
{
    return planner->workers[worker].alarm_us;
}
