/* Contexts, restarts, pauses and threads. These need two CPU workers. */
#include "tests/programs/scenarios/scenarios.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS = 4,
    TASKS = 40,
    THREADS = 16
};

static int first_core(void)
{
    return starpu_worker_get_by_type(STARPU_CPU_WORKER, 0);
}

/* With the policy of the main context. */
static unsigned context_of(int *workers, int count)
{
    const char *policy = starpu_sched_ctx_get_sched_policy(0)->policy_name;
    const unsigned context =
        starpu_sched_ctx_create(workers, count, "inner", STARPU_SCHED_CTX_POLICY_NAME, policy, 0);
    REQUIRE(strcmp(starpu_sched_ctx_get_sched_policy(context)->policy_name, policy) == 0);
    return context;
}

static void submit_batch(starpu_data_handle_t handle, unsigned context)
{
    for (int i = 0; i < TASKS; i++) {
        REQUIRE(starpu_task_submit_to_ctx(task_on(&increment, handle), context) == 0);
        REQUIRE(starpu_task_submit_to_ctx(task_on(&nothing, NULL), context) == 0);
    }
}

/* Each deletion closes the plugin, while the other contexts still have tasks. */
static void contexts(void)
{
    int cores[] = {first_core(), first_core() + 1};
    const struct counter outer = counter_create(1), shared = counter_create(1);
    for (int round = 0; round < ROUNDS; round++) {
        submit_batch(outer.handle, 0);
        const unsigned left = context_of(&cores[0], 1), right = context_of(&cores[1], 1);
        submit_batch(shared.handle, left);
        submit_batch(shared.handle, right);
        starpu_sched_ctx_add_workers(&cores[1], 1, left);
        submit_batch(shared.handle, left);
        starpu_sched_ctx_remove_workers(&cores[0], 1, left);
        submit_batch(shared.handle, left);
        starpu_task_wait_for_all_in_ctx(right);
        starpu_sched_ctx_delete(right);
        submit_batch(outer.handle, 0);
        starpu_task_wait_for_all_in_ctx(left);
        starpu_sched_ctx_delete(left);
    }
    counter_expect(outer, 2 * ROUNDS * TASKS);
    counter_expect(shared, 4 * ROUNDS * TASKS);
}

/* A context's only worker is busy, and is replaced: the new one must find the queued tasks. */
static void handover(void)
{
    int cores[] = {first_core(), first_core() + 1};
    const unsigned context = context_of(&cores[0], 1);
    const long before = tasks_run;
    const struct counter counter = counter_create(1);
    REQUIRE(starpu_task_submit_to_ctx(task_on(&gate, NULL), context) == 0);
    await(&gate_entered, 1);
    submit_batch(counter.handle, context);
    starpu_sched_ctx_remove_workers(&cores[0], 1, context);
    starpu_sched_ctx_add_workers(&cores[1], 1, context);
    await(&tasks_run, before + 2 * TASKS);
    gate_open = 1;
    counter_expect(counter, TASKS);
    starpu_task_wait_for_all_in_ctx(context);
    starpu_sched_ctx_delete(context);
}

/* One worker is held in another context, so the main context's tasks must go to the other. */
static void busy_elsewhere(void)
{
    int core = first_core();
    const unsigned context = context_of(&core, 1);
    REQUIRE(starpu_task_submit_to_ctx(task_on(&gate, NULL), context) == 0);
    await(&gate_entered, 1);
    const struct counter counter = counter_create(1);
    submit_batch(counter.handle, 0);
    counter_expect(counter, TASKS);
    gate_open = 1;
    starpu_task_wait_for_all_in_ctx(context);
    starpu_sched_ctx_delete(context);
}

static void expect_two_cores(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    const unsigned context = starpu_task_get_current()->sched_ctx;
    REQUIRE(context != 0 && starpu_sched_ctx_get_nworkers(context) == 2);
    tasks_run++;
}

/* Parallel workers are such contexts: one core takes the tasks, and the other is lent to them. */
static void nested(void)
{
    static struct starpu_codelet codelet = {.name = "two cores", .cpu_funcs = {expect_two_cores}};
    int cores[] = {first_core(), first_core() + 1};
    const unsigned context =
        starpu_sched_ctx_create(cores, 2, "pair", STARPU_SCHED_CTX_NESTED, 0, 0);
    for (int i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelet, NULL);
        task->possibly_parallel = 1;
        REQUIRE(starpu_task_submit_to_ctx(task, 0) == 0);
    }
    starpu_task_wait_for_all();
    starpu_sched_ctx_delete(context);
    const struct counter counter = counter_create(1);
    submit_batch(counter.handle, 0);
    counter_expect(counter, TASKS);
}

static void meet_if_asked(void *buffers[], void *asked)
{
    (void)buffers;
    if (asked) {
        gate_entered++;
        await(&gate_entered, 2);
    }
    tasks_run++;
}

/* Two neighbours among brief tasks wait for each other, so no core may have taken both. */
static void meeting(void)
{
    static struct starpu_codelet codelet = {.name = "meet", .cpu_funcs = {meet_if_asked}};
    starpu_pause();
    for (int i = 0; i < 1000; i++) {
        struct starpu_task *task = task_on(&codelet, NULL);
        task->cl_arg = i / 2 == 250 ? &codelet : NULL;
        submit(task);
    }
    starpu_resume();
}

/* The second start has no task at all. */
static void restart(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        starpu_shutdown();
        tasks_run = 0;
        REQUIRE(starpu_init(NULL) == 0);
        if (round) {
            const struct counter counter = counter_create(1);
            submit_batch(counter.handle, 0);
            counter_expect(counter, TASKS);
            starpu_task_wait_for_all();
        }
    }
}

static void pause_and_resume(void)
{
    const struct counter counter = counter_create(1);
    for (int round = 0; round < ROUNDS; round++) {
        submit_batch(counter.handle, 0);
        starpu_pause();
        submit_batch(counter.handle, 0);
        usleep(3000);
        starpu_resume();
    }
    counter_expect(counter, 2 * ROUNDS * TASKS);
}

static void *submit_from_thread(void *shared)
{
    const struct counter own = counter_create(1);
    submit_batch(own.handle, 0);
    submit_batch(shared, 0);
    counter_expect(own, TASKS);
    return NULL;
}

static void threads(void)
{
    const struct counter shared = counter_create(1);
    pthread_t submitters[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&submitters[i], NULL, submit_from_thread, shared.handle) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(submitters[i], NULL);
    counter_expect(shared, THREADS * TASKS);
}

const struct scenario lifetime_scenarios[] = {
    {"contexts", contexts},      {"handover", handover}, {"busy-elsewhere", busy_elsewhere},
    {"nested", nested},          {"meeting", meeting},   {"restart", restart},
    {"pause", pause_and_resume}, {"threads", threads},   {NULL, NULL}};
