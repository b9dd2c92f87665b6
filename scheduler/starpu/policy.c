/* StarPU's hooks, each turned into calls on the context's planner. */
#include "scheduler/starpu/policy.h"

#include "scheduler/starpu/compat.h"
#include "scheduler/starpu/context.h"
#include "scheduler/starpu/crowding.h"
#include "scheduler/starpu/data.h"
#include "scheduler/starpu/describe.h"
#include "scheduler/starpu/intake.h"
#include "scheduler/starpu/mark.h"

#include <limits.h>
#include <math.h>
#include <sched.h>

/* An idle poll takes about a microsecond, and so does a yield that finds no other thread. */
enum {
    YIELD_POLLS = 64
};

static void init_sched(unsigned id)
{
    incr_context_open(id);
    if (!starpu_sched_ctx_min_priority_is_set(id))
        starpu_sched_ctx_set_min_priority(id, INT_MIN);
    if (!starpu_sched_ctx_max_priority_is_set(id))
        starpu_sched_ctx_set_max_priority(id, INT_MAX);
}

/* Any context but the main one may be deleted in mid-run, and StarPU does not first wait for the
 * workers that were removed from it. Those must leave without another poll. */
static bool polls_again(unsigned id)
{
    return id == 0;
}

static void add_workers(unsigned id, int *workers, unsigned count)
{
    struct incr_context *context = incr_context(id);
    context->worker_count = UINT_MAX; /* even if as many have left, look again */
    for (unsigned i = 0; i < count; i++) {
        if (!polls_again(id))
            starpu_sched_ctx_worker_shares_tasks_lists(workers[i], id);
        if (INCR_WORKERS_SLEEP && context->planner && workers[i] != starpu_worker_get_id())
            starpu_wake_worker_locked(workers[i]);
    }
}

static void submit_hook(struct starpu_task *task)
{
    incr_intake_submit(incr_context(task->sched_ctx), task);
}

static int push_task(struct starpu_task *task)
{
    struct incr_context *context = incr_context(task->sched_ctx);
    const bool deletable = !polls_again(context->id);
    starpu_push_task_end(task);
    if (deletable)
        context->pushes++;
    incr_intake_push(context, task);
    if (deletable)
        context->pushes--;
    return 0;
}

/* A task that is pinned to the worker is ready. */
static void push_task_notify(struct starpu_task *task, int worker, int timed_as, unsigned id)
{
    struct incr_context *context = incr_context(id);
    (void)timed_as;
    if (!context->planner)
        return;
    incr_data_require_room(task, context->machine,
                           INCR_BIT(context->machine->workers[worker].device));
    incr_naps_call(&context->naps, worker);
}

/* StarPU's workers sleep without a timeout, so one that has to ask again naps here in its place. */
static void nap(int worker, double length_us)
{
    starpu_worker_relax_on();
    starpu_sleep((fmax(length_us, 0) + 1) / 1e6);
    starpu_worker_relax_off();
    starpu_wake_worker_relax_light(worker);
}

/* StarPU has a spinning worker on every core, so a thread of the program that wakes, as after a
 * wait for tasks, may have to sit out a whole time slice unless idle workers give way. */
static void offer_core(struct incr_hand *hand)
{
    if (INCR_WORKERS_SLEEP || hand->running || hand->count || ++hand->idle_polls % YIELD_POLLS != 0)
        return;
    starpu_worker_relax_on();
    sched_yield();
    starpu_worker_relax_off();
}

/* Where workers sleep, StarPU may ask a leader once more before it starts the task that it passed
 * down. That task may also run elsewhere, so the leader sits out only one turn, and stays awake. */
static bool sits_out(struct incr_context *context, int worker)
{
    if (!INCR_WORKERS_SLEEP || !context->planner || !context->hands[worker].passed_down)
        return false;
    context->hands[worker].passed_down = false;
    starpu_wake_worker_relax_light(worker);
    return true;
}

/* A core asks only when it is free, so what it was given has ended, reported or not. */
static void tidy_hand(struct incr_context *context, struct incr_hand *hand, bool core)
{
    if (core)
        incr_hand_clear(hand, context->planner);
    else if (hand->synchronous || !hand->running_user)
        incr_hand_turn(hand, context->planner, NULL);
    if (atomic_load_explicit(&hand->lent, memory_order_relaxed)) {
        hand->lent = false;
        context->worker_count = UINT_MAX;
    }
}

/* Eligibility may change at any time, and a brief task was not asked about it. */
static bool can_run(struct incr_job job, int worker)
{
    unsigned implementation = job.task ? job.task->implementation : 0;
    if (job.task ? !starpu_worker_can_execute_task(worker, job.user, implementation)
                 : !starpu_worker_can_execute_task_first_impl(worker, job.user, &implementation))
        return false;
    starpu_task_set_implementation(job.user, implementation);
    return true;
}

static void idle(struct incr_context *context, struct incr_hand *hand, int worker, bool aside)
{
    const double alarm_us = incr_planner_alarm_us(context->planner, worker);
    if (aside)
        incr_naps_sleep(&context->naps, worker);
    else if (alarm_us < INFINITY)
        nap(worker, alarm_us - starpu_timing_now());
#ifndef STARPU_SIMGRID
    else if (INCR_WORKERS_SLEEP && hand->running) /* StarPU may know that its kernel is done */
        starpu_wake_worker_relax_light(worker);
#endif
    else
        offer_core(hand);
}

/* The spilled tasks take turns with the planner's, unless those have a higher priority. */
static struct starpu_task *pop_spilled(struct incr_context *context, int worker, int64_t priority)
{
    struct starpu_task *task = incr_spill_pop(&context->spill, worker, priority);
    if (task && context->planner)
        context->hands[worker].priority = INT64_MAX;
    return task;
}

static struct starpu_task *next_task(struct incr_context *context, int worker)
{
    if (!context->planner)
        return pop_spilled(context, worker, INT64_MIN);
    struct incr_hand *hand = &context->hands[worker];
    struct starpu_task *task = pop_spilled(context, worker, hand->priority);
    if (task)
        return task;

    const bool core = starpu_worker_get_type(worker) == STARPU_CPU_WORKER;
    tidy_hand(context, hand, core);
    struct incr_planner *planner = incr_context_planner(context);
    const double now_us = starpu_timing_now();
    const bool may_rest = !INCR_WORKERS_SLEEP && core && polls_again(context->id);
    const bool aside =
        may_rest && incr_naps_stands_aside(&context->naps, worker,
                                           context->worker_count == starpu_worker_get_count() &&
                                               !starpu_sched_ctx_overlapping_ctxs_on_worker(worker),
                                           now_us);
    struct incr_job job;
    while ((job = incr_planner_pop(planner, worker, aside, now_us)).user && !can_run(job, worker)) {
        if (job.task)
            incr_planner_end(planner, job.task, now_us);
        incr_context_spill(context, job.user);
    }
    if (may_rest)
        incr_rest_note_poll(&context->naps.rest, worker, job.user || aside, now_us);
    if (job.task)
        incr_hand_add(hand, planner, job.task);
    if (job.user)
        hand->priority = ((const struct starpu_task *)job.user)->priority;
    task = job.user ? job.user : pop_spilled(context, worker, INT64_MIN);
    if (task)
        hand->idle_polls = 0;
    else
        idle(context, hand, worker, aside);
    return task;
}

/* The other cores of a nested context are not counted on, until they ask for a task again. */
static void lend_workers(struct incr_context *context, int leader, unsigned nested)
{
    if (!context->planner)
        return;
    context->hands[leader].passed_down = nested != STARPU_NMAX_SCHED_CTXS;
    if (context->hands[leader].nested == nested)
        return;
    context->hands[leader].nested = nested;
    for (unsigned w = 0; nested != STARPU_NMAX_SCHED_CTXS && w < starpu_worker_get_count(); w++)
        if ((int)w != leader && starpu_sched_ctx_contains_worker(w, nested))
            context->hands[w].lent = true;
    context->worker_count = UINT_MAX;
}

/* A worker that leads a nested context, as in a parallel worker, passes its tasks down to that
 * context, and StarPU then gives them the context's cores. */
static struct starpu_task *pop_task(unsigned id)
{
    struct incr_context *context = incr_context(id);
    const int worker = starpu_worker_get_id_check();
    struct starpu_task *task = sits_out(context, worker) ? NULL : next_task(context, worker);
    if (!task)
        return NULL;
    const unsigned nested = starpu_sched_ctx_worker_is_master_for_child_ctx(worker, id);
    lend_workers(context, worker, nested);
    if (nested == STARPU_NMAX_SCHED_CTXS)
        return task;
    task->prefetched = 0;             /* StarPU will prefetch it, and must think it is the first */
    const double flops = task->flops; /* once moved, the task may end at any time */
    starpu_worker_relax_on();
    starpu_sched_ctx_move_task_to_ctx_locked(task, nested, 1);
    starpu_sched_ctx_revert_task_counters_ctx_locked(id, flops);
    starpu_worker_relax_off();
    return NULL;
}

/* A task that was pinned, or spilled, still occupies its worker and teaches us its time. */
static void pre_exec_hook(struct starpu_task *task, unsigned id)
{
    struct incr_context *context = incr_context(id);
    const int worker = starpu_worker_get_id();
    const enum incr_mark_kind kind = incr_mark_of(task).kind;
    struct incr_planner *planner = context->planner;
    if (worker < 0 || !planner)
        return;
    if (INCR_WORKERS_SLEEP && (kind == INCR_MARK_BRIEF || kind >= INCR_MARK_JOINT))
        incr_planner_claim(planner, NULL, worker, 0);
    if (kind >= INCR_MARK_JOINT)
        return;
    struct incr_hand *hand = &context->hands[worker];
    incr_rest_note_start(&context->naps.rest, worker);
    incr_hand_turn(hand, planner, NULL);
    if (kind == INCR_MARK_BRIEF)
        return;
    struct incr_task *record = incr_hand_take(hand, planner, task);
    if (!record && (task->sched_ctx != id || !(record = incr_intake_claim(context, task, worker))))
        return;
    if (context->metered) {
        incr_crowding_watch(worker);
        record->job = starpu_task_get_job_id(task);
    }
    incr_hand_turn(hand, planner, record);
    /* Its end will be reported late, or its time says nothing of one core's. */
    if (task->nb_termination_call_required || starpu_combined_worker_get_size() > 1) {
        incr_hand_turn(hand, planner, NULL);
        return;
    }
    hand->synchronous = incr_task_is_synchronous(task, starpu_worker_get_type(worker));
    incr_task_start(record, starpu_timing_now());
}

/* A kernel that holds back its own end has it reported by whichever thread releases it. */
static void end_elsewhere(struct incr_context *context, struct starpu_task *task)
{
    for (unsigned w = 0; w < starpu_worker_get_count(); w++) {
        void *user = task;
        if (context->hands[w].running_user == user)
            atomic_compare_exchange_strong(&context->hands[w].running_user, &user, NULL);
    }
}

static void post_exec_hook(struct starpu_task *task, unsigned id)
{
    struct incr_context *context = incr_context(id);
    const enum incr_mark_kind kind = incr_mark_of(task).kind;
    if (!context->planner || kind == INCR_MARK_BRIEF || kind >= INCR_MARK_JOINT)
        return;
    const int worker = starpu_worker_get_id();
    struct incr_hand *hand =
        worker >= 0 && context->hands[worker].running_user == task ? &context->hands[worker] : NULL;
    if (!hand)
        end_elsewhere(context, task);
    if (hand && !incr_task_failed(task))
        incr_task_stop(hand->running, starpu_timing_now());
    /* Each worker of a parallel task reports its end. */
    else if (hand ||
             (task->sched_ctx == id && (worker < 0 || starpu_combined_worker_get_rank() <= 0)))
        context->untimed++;
    if (hand)
        incr_hand_turn(hand, context->planner, NULL);
    if (hand && !polls_again(id))
        incr_planner_settle(context->planner);
}

struct starpu_sched_policy incr_policy = {
    .init_sched = init_sched,
    .deinit_sched = incr_context_close,
    .add_workers = add_workers,
    .submit_hook = submit_hook,
    .push_task = push_task,
    .push_task_notify = push_task_notify,
    .pop_task = pop_task,
    .pre_exec_hook = pre_exec_hook,
    .post_exec_hook = post_exec_hook,
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
    .prefetches = 1,
#endif
    .policy_name = INCR_POLICY_NAME,
    .policy_description = "learns each device's speed while the program runs",
    .worker_type = STARPU_WORKER_LIST,
};
