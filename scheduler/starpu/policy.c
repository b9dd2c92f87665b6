/* StarPU's hooks, each turned into calls on the context's planner. */
#include "scheduler/starpu/policy.h"

#include "scheduler/starpu/compat.h"
#include "scheduler/starpu/context.h"
#include "scheduler/starpu/describe.h"
#include "scheduler/starpu/output.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <string.h>

/* An idle poll takes about a microsecond, and so does a yield that finds no other thread. */
enum {
    YIELD_POLLS = 64
};

/* Tasks that one hold of the lock takes from the inbox. */
enum {
    INBOX_SLICE = 256
};

/* Its address in a task's `sched_data` marks one of StarPU's own. */
static char internal_mark;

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

/* starpu_data_wont_use() reaches a policy only as an asynchronous acquisition that has to wait. Any
 * other such acquisition also takes its data away while tasks run. */
static void see_empty_task(const struct starpu_task *task)
{
    struct incr_context *context = incr_context(task->sched_ctx);
    if (context->results_leave || !task->name ||
        strcmp(task->name, "_starpu_data_acquire_cb_pre") != 0)
        return;
    incr_lock();
    if (context->planner) {
        context->results_leave = true;
        incr_planner_results_leave(context->planner);
    }
    incr_unlock(NULL);
}

/* Only tasks with data shape the graph, so the others are recorded when they are ready. */
static void submit_hook(struct starpu_task *task)
{
    if (!task->cl)
        see_empty_task(task);
    if (!task->cl || task->where == STARPU_NOWHERE)
        return;
    if (incr_task_is_internal(task)) {
        task->sched_data = &internal_mark;
        return;
    }
#ifdef STARPU_TRANSACTION
    if (task->transaction) /* if it is cancelled, we never hear of it again */
        return;
#endif
    /* A prologue may still change the task, or fill in what its model's size_base reads. */
    if (!STARPU_TASK_GET_NBUFFERS(task) || task->prologue_callback_func)
        return;

    struct incr_request request;
    incr_describe_task(task, &request);
    incr_describe_name(task, &request);
    incr_lock_first();
    struct incr_planner *planner = incr_context_planner(incr_context(task->sched_ctx));
    const struct incr_task *record =
        planner ? incr_describe_submit(planner, &incr_knowledge()->machine, &request) : NULL;
    if (record)
        task->sched_data = (void *)(uintptr_t)record->number;
    incr_unlock(NULL);
}

/* Under the lock. The record made at submission, or else a new one; NULL without memory. */
static struct incr_task *record_of(struct incr_planner *planner, struct starpu_task *task)
{
    struct incr_task *record = incr_planner_find(planner, (uintptr_t)task->sched_data, task);
    if (record) {
        task->sched_data = record->note; /* whatever the program had put there */
        return record;
    }
    struct incr_request request;
    incr_describe_task(task, &request);
    record = incr_describe_submit(planner, &incr_knowledge()->machine, &request);
    if (!record)
        incr_output_note_shortage();
    return record;
}

/* Under the lock. Without `eligibility`, the types of worker decide. */
static bool enqueue(struct incr_context *context, struct starpu_task *task,
                    const struct incr_eligibility *eligibility, double now_us)
{
    struct incr_planner *planner = incr_context_planner(context);
    struct incr_task *record = planner ? record_of(planner, task) : NULL;
    if (!record)
        return false;
    struct incr_eligibility by_type;
    if (!eligibility)
        incr_eligibility_by_type(task, &incr_knowledge()->machine, &by_type);
    return incr_planner_ready(planner, record, task->priority, eligibility ? eligibility : &by_type,
                              starpu_worker_get_id(), now_us);
}

static void spill(struct incr_context *context, struct starpu_task *task)
{
    incr_spill_push(&context->spill, task);
    incr_context_wake_all(context);
}

static bool push_to_planner(struct incr_context *context, struct starpu_task *task)
{
    struct incr_eligibility eligibility;
    const bool choosy = incr_task_is_choosy(task);
    if (choosy) {
        incr_lock();
        const struct incr_knowledge *knowledge = incr_knowledge();
        incr_unlock(NULL);
        if (!knowledge)
            return false;
        incr_eligibility_by_worker(task, &knowledge->machine, &eligibility);
    }
    incr_lock();
    const bool queued = enqueue(context, task, choosy ? &eligibility : NULL, starpu_timing_now());
    incr_unlock(context);
    return queued;
}

static int push_task(struct starpu_task *task)
{
    struct incr_context *context = incr_context(task->sched_ctx);
    starpu_push_task_end(task);
    /* The submitting thread sets the pace of small tasks, so it leaves the work to the workers.
     * A task with data is filed at once if it may need a prefetch, or can stay near its worker. */
    const bool deferred = !STARPU_TASK_GET_NBUFFERS(task) ||
                          (starpu_memory_nodes_get_count() == 1 && starpu_worker_get_id() < 0);
    if (!INCR_WORKERS_SLEEP && context->planner && task->sched_data != &internal_mark && deferred &&
        !incr_task_is_choosy(task)) {
        struct starpu_task *newest = atomic_load_explicit(&context->inbox, memory_order_relaxed);
        do
            task->next = newest;
        while (!atomic_compare_exchange_weak(&context->inbox, &newest, task));
    } else if (task->sched_data == &internal_mark || !push_to_planner(context, task)) {
        spill(context, task);
    }
    return 0;
}

static struct starpu_task *reversed(struct starpu_task *list)
{
    struct starpu_task *result = NULL;
    for (struct starpu_task *next; list; list = next) {
        next = list->next;
        list->next = result;
        result = list;
    }
    return result;
}

/* Under the lock, which it lets go of now and then if the inbox is long. */
static void empty_inbox(struct incr_context *context)
{
    if (!atomic_load_explicit(&context->inbox, memory_order_relaxed))
        return;
    struct starpu_task *task = atomic_exchange(&context->inbox, NULL), *last = task;
    for (int i = 0; last && i < INBOX_SLICE; i++)
        last = last->next;
    if (last)
        incr_unlock(NULL);
    task = reversed(task);
    if (last)
        incr_lock();
    const double now_us = starpu_timing_now();
    for (unsigned count = 1; task; count++) {
        struct starpu_task *next = task->next;
        task->next = NULL;
        if (!enqueue(context, task, NULL, now_us))
            incr_spill_push(&context->spill, task);
        task = next;
        if (count % INBOX_SLICE == 0) {
            incr_unlock(NULL);
            incr_lock();
        }
    }
}

/* StarPU's workers sleep without a timeout, so one that has to ask again naps here in its place. */
static void nap(int worker, double length_us)
{
    starpu_worker_relax_on();
    starpu_sleep((fmax(length_us, 0) + 1) / 1e6);
    starpu_worker_relax_off();
    starpu_wake_worker_relax_light(worker);
}

/* Reports the worker's ended tasks and takes another. An idle worker takes the lock only when there
 * is news for it, and even then it would rather poll again than queue. */
static struct incr_task *take(struct incr_context *context, struct incr_hand *hand, int worker)
{
    const bool urgent = hand->reported != hand->ended || incr_context_resized(context);
    if (!urgent && !atomic_load_explicit(&context->inbox, memory_order_relaxed) &&
        !incr_planner_has_news(context->planner, worker, starpu_timing_now))
        return NULL;
    if (urgent || INCR_WORKERS_SLEEP)
        incr_lock();
    else if (!incr_try_lock())
        return NULL;

    struct incr_planner *planner = incr_context_planner(context);
    incr_hand_report(hand, planner);
    empty_inbox(context);
    struct incr_task *record = incr_planner_take(planner, worker, starpu_timing_now());
    if (record)
        incr_hand_add(hand, record);
    const double alarm_us =
        INCR_WORKERS_SLEEP && !record ? incr_planner_alarm_us(planner, worker) : INFINITY;
    incr_unlock(context);
    if (alarm_us < INFINITY)
        nap(worker, alarm_us - starpu_timing_now());
    return record;
}

/* StarPU has a spinning worker on every core, so a thread of the program that wakes, as after a
 * wait for tasks, may have to sit out a whole time slice unless idle workers give way. */
static void offer_core(struct incr_hand *hand)
{
    if (INCR_WORKERS_SLEEP || hand->given != hand->ended || ++hand->idle_polls % YIELD_POLLS != 0)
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

static struct starpu_task *next_task(struct incr_context *context, int worker)
{
    struct starpu_task *task = incr_spill_pop(&context->spill, worker);
    if (task || !context->planner)
        return task;

    struct incr_hand *hand = &context->hands[worker];
    if (atomic_load_explicit(&hand->lent, memory_order_relaxed)) {
        hand->lent = false;
        context->worker_count = UINT_MAX;
    }
    /* A core asks only when it is free, so what it was given has ended, reported or not. */
    if (starpu_worker_get_type(worker) == STARPU_CPU_WORKER)
        incr_hand_abandon(hand);
    else if (hand->synchronous)
        incr_hand_end(hand, hand->synchronous);
    for (const struct incr_task *record; (record = take(context, hand, worker));) {
        hand->idle_polls = 0;
        task = record->user;
        if (starpu_worker_can_execute_task(worker, task, record->placed.implementation)) {
            starpu_task_set_implementation(task, record->placed.implementation);
            return task;
        }
        incr_hand_withdraw(hand);
        spill(context, task);
    }
    offer_core(hand);
    return NULL;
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
    const double flops = task->flops; /* once moved, the task may end at any time */
    starpu_worker_relax_on();
    starpu_sched_ctx_move_task_to_ctx_locked(task, nested, 1);
    starpu_sched_ctx_revert_task_counters_ctx_locked(id, flops);
    starpu_worker_relax_off();
    return NULL;
}

/* A task that was pinned, or spilled, still occupies its worker and teaches us its time. */
static struct incr_task *claim(struct incr_context *context, struct starpu_task *task, int worker)
{
    /* StarPU's conversions between formats skip the submission hook. */
    if (task->mf_skip && incr_task_is_internal(task)) {
        task->sched_data = &internal_mark;
        return NULL;
    }
    incr_lock();
    struct incr_planner *planner = incr_context_planner(context);
    struct incr_task *record = planner ? record_of(planner, task) : NULL;
    if (record) {
        struct incr_hand *hand = &context->hands[worker];
        const int implementation = starpu_task_get_implementation(task);
        incr_hand_report(hand, planner);
        incr_planner_claim(planner, record, worker, implementation, starpu_timing_now());
        incr_hand_insert(hand, record);
        if (starpu_combined_worker_get_size() > 1) { /* its time says nothing of one core's */
            incr_hand_end(hand, task);
            record = NULL;
        }
    }
    incr_unlock(context);
    return record;
}

static void pre_exec_hook(struct starpu_task *task, unsigned id)
{
    struct incr_context *context = incr_context(id);
    const int worker = starpu_worker_get_id();
    if (worker < 0 || task->sched_data == &internal_mark)
        return;
    struct incr_task *record =
        context->planner ? incr_hand_start(&context->hands[worker], task) : NULL;
    if (!record && (task->sched_ctx != id || !(record = claim(context, task, worker))))
        return;
    struct incr_hand *hand = &context->hands[worker];
    if (task->nb_termination_call_required) { /* its end is reported late, and from anywhere */
        incr_hand_end(hand, task);
        return;
    }
    const int type = starpu_worker_get_type(worker);
    if (type != STARPU_CPU_WORKER)
        hand->synchronous = incr_task_is_synchronous(task, type) ? task : NULL;
    incr_task_start(record, starpu_timing_now());
}

static void post_exec_hook(struct starpu_task *task, unsigned id)
{
    struct incr_context *context = incr_context(id);
    const int worker = starpu_worker_get_id();
    struct incr_hand *hand = worker >= 0 && context->planner ? &context->hands[worker] : NULL;
    struct incr_task *record = hand ? incr_hand_end(hand, task) : NULL;
    const bool timed = record && !incr_task_failed(task);
    const bool brief = timed && incr_task_stop(record, starpu_timing_now());
    if ((brief && polls_again(id) && starpu_worker_get_type(worker) == STARPU_CPU_WORKER) ||
        (!record && (task->sched_ctx != id || task->sched_data == &internal_mark)))
        return;

    incr_lock();
    /* Each worker of a parallel task reports its end. */
    if (!timed && (record || worker < 0 || starpu_combined_worker_get_rank() <= 0) &&
        incr_knowledge())
        incr_knowledge()->untimed++;
    if (record)
        incr_hand_report(hand, context->planner);
    /* If this worker is sure to poll again, that wakes the others, once its successors are in. */
    incr_unlock(polls_again(id) ? NULL : context);
}

struct starpu_sched_policy incr_policy = {
    .init_sched = init_sched,
    .deinit_sched = incr_context_close,
    .add_workers = add_workers,
    .submit_hook = submit_hook,
    .push_task = push_task,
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
