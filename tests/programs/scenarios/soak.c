/* Many tasks of mixed kinds, in memory that must stop growing. */
#include "tests/programs/scenarios/scenarios.h"

#include <stdio.h>
#include <sys/resource.h>

enum {
    /* A batch is waited for, so that StarPU's own queues stay short. */
    BATCH_COUNTERS = 500,
    TASKS_PER_COUNTER = 10,
    PINNED_TASKS = 60000,
    /* A leak of one byte a task would be twice this in ten million. */
    SLACK_KIB = 4096
};

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void submit_mixture(starpu_data_handle_t handle, long serial)
{
    static struct starpu_codelet commuting = {
        .cpu_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW | STARPU_COMMUTE}};
    for (int i = 0; i < TASKS_PER_COUNTER / 2; i++) {
        struct starpu_task *task = task_on(i < 2 ? &commuting : &increment, handle);
        task->priority = (serial + i) % 7;
        task->flops = i == 2 ? 1 + serial * serial % 1000000007 : 0;
        if (i == 4)
            submit_to_worker(task, serial % starpu_worker_get_count());
        else
            submit(task);
        submit(task_on(&nothing, NULL));
    }
}

static void run_batch(long batch)
{
    static struct counter counters[BATCH_COUNTERS];
    if (batch == 0) /* so that StarPU holds a whole batch at least once, and that early */
        starpu_pause();
    for (long i = 0; i < BATCH_COUNTERS; i++) {
        counters[i] = counter_create(1 + (batch + i) % 61);
        submit_mixture(counters[i].handle, batch * BATCH_COUNTERS + i);
    }
    if (batch == 0)
        starpu_resume();
    starpu_task_wait_for_all();
    for (int i = 0; i < BATCH_COUNTERS; i++)
        counter_expect(counters[i], TASKS_PER_COUNTER / 2);
}

/* The first quarter fills the tables. */
static void soak(long tasks)
{
    const long batches = tasks / BATCH_COUNTERS / TASKS_PER_COUNTER;
    long settled_kib = 0;
    for (long batch = 0; batch < batches; batch++) {
        run_batch(batch);
        if (batch == batches / 4)
            settled_kib = peak_kib();
    }
    fprintf(stderr, "peak memory: %ld KiB after a quarter, %ld KiB at the end\n", settled_kib,
            peak_kib());
    REQUIRE(peak_kib() <= settled_kib + SLACK_KIB);
}

static void short_soak(void)
{
    soak(100000);
}

static void long_soak(void)
{
    soak(10000000);
}

/* Each task pins the next to its own worker, which therefore never asks the policy for one. */
static void pin_next(void *argument)
{
    static long settled_kib;
    const long left = (long)argument;
    if (left == PINNED_TASKS * 3 / 4)
        settled_kib = peak_kib();
    if (!left) {
        REQUIRE(peak_kib() <= settled_kib + SLACK_KIB);
        return;
    }
    struct starpu_task *task = task_on(&nothing, NULL);
    task->callback_func = pin_next;
    task->callback_arg = (void *)(left - 1);
    submit_to_worker(task, 0);
}

static void pinned_soak(void)
{
    submit(task_on(&nothing, NULL));
    pin_next((void *)PINNED_TASKS);
    starpu_task_wait_for_all();
}

const struct scenario soak_scenarios[] = {{"pinned-soak", pinned_soak},
                                          {"short-soak", short_soak},
                                          {"long-soak", long_soak},
                                          {NULL, NULL}};
