/* Who runs a task, with which implementation, and when. */
#include "tests/programs/scenarios/scenarios.h"

#include <limits.h>
#include <unistd.h>

enum {
    TASKS = 60,
    SLOW_US = 30000,
    STREAMS = 8,
    /* Far more than may overtake an old task. */
    STREAM_LIMIT = 20000
};

static unsigned wanted_worker(const struct starpu_task *task)
{
    return (uintptr_t)task->cl_arg % starpu_worker_get_count();
}

/* One worker, with the second implementation alone. */
static int is_wanted(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    return worker == wanted_worker(task) && implementation == 1;
}

static void must_not_run(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    REQUIRE(false);
}

static void add_one_if_wanted(void *buffers[], void *argument)
{
    REQUIRE(starpu_worker_get_id() == (int)wanted_worker(starpu_task_get_current()));
    add_one(buffers, argument);
}

static void can_execute(void)
{
    static struct starpu_codelet codelet = {.can_execute = is_wanted,
                                            .cpu_funcs = {must_not_run, add_one_if_wanted},
                                            .opencl_funcs = {must_not_run, add_one_if_wanted},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1);
    for (uintptr_t i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelet, counter.handle);
        task->cl_arg = (void *)(i / 4);
        submit(task);
    }
    counter_expect(counter, TASKS);
}

static void workerids(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {add_one_if_wanted},
                                            .opencl_funcs = {add_one_if_wanted},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1);
    uint32_t masks[TASKS];
    for (uintptr_t i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelet, counter.handle);
        task->cl_arg = (void *)(i / 4);
        masks[i] = UINT32_C(1) << wanted_worker(task);
        task->workerids = &masks[i];
        task->workerids_len = 1;
        submit(task);
    }
    counter_expect(counter, TASKS);
}

static atomic_long slow_runs;

static void add_one_slowly(void *buffers[], void *argument)
{
    usleep(SLOW_US);
    slow_runs++;
    add_one(buffers, argument);
}

static void implementations(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {add_one_slowly, add_one, add_one_slowly},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1);
    for (int i = 0; i < TASKS; i++)
        submit(task_on(&codelet, counter.handle));
    counter_expect(counter, TASKS);
    REQUIRE(slow_runs >= 2 && slow_runs <= TASKS / 6);
}

static int last_priority = INT_MAX;

static void see_priority(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    REQUIRE(starpu_task_get_current()->priority <= last_priority);
    last_priority = starpu_task_get_current()->priority;
    tasks_run++;
}

/* Needs a single worker. Tasks with and without data are queued while it is busy. */
static void priorities(void)
{
    static struct starpu_codelet bare = {.cpu_funcs = {see_priority}};
    static struct starpu_codelet reading = {
        .cpu_funcs = {see_priority}, .nbuffers = 1, .modes = {STARPU_R}};
    REQUIRE(STARPU_MIN_PRIO < -TASKS && STARPU_MAX_PRIO > TASKS);
    const struct counter counter = counter_create(1);
    submit(task_on(&gate, NULL));
    await(&gate_entered, 1);
    for (int i = 0; i < TASKS; i++) {
        struct starpu_task *task = i % 2 ? task_on(&bare, NULL) : task_on(&reading, counter.handle);
        task->priority = i == 7 ? STARPU_MIN_PRIO : i == 50 ? STARPU_MAX_PRIO : i * 37 % TASKS - 30;
        submit(task);
    }
    gate_open = 1;
    starpu_task_wait_for_all();
    REQUIRE(last_priority == STARPU_MIN_PRIO);
    counter_expect(counter, 0);
}

static atomic_long old_task_ran, streamed;

static void note_old_task(void *argument)
{
    (void)argument;
    old_task_ran = 1;
}

static void continue_stream(void *handle)
{
    if (old_task_ran || ++streamed >= STREAM_LIMIT)
        return;
    struct starpu_task *task = task_on(&increment, handle);
    task->callback_func = continue_stream;
    task->callback_arg = handle;
    submit(task);
}

/* Every task of the streams has successors, so it always looks more urgent than the old task. */
static void starvation(void)
{
    struct counter counters[STREAMS];
    for (unsigned core = 0; core < starpu_cpu_worker_get_count(); core++)
        submit_to_worker(task_on(&gate, NULL), starpu_worker_get_by_type(STARPU_CPU_WORKER, core));
    await(&gate_entered, starpu_cpu_worker_get_count());
    struct starpu_task *old = task_on(&nothing, NULL);
    old->callback_func = note_old_task;
    submit(old);
    for (int i = 0; i < STREAMS; i++) {
        counters[i] = counter_create(1);
        for (int depth = 0; depth < 32; depth++)
            continue_stream(counters[i].handle);
    }
    gate_open = 1;
    starpu_task_wait_for_all();
    REQUIRE(streamed < STREAM_LIMIT);
    for (int i = 0; i < STREAMS; i++) {
        starpu_data_acquire(counters[i].handle, STARPU_R);
        streamed -= counters[i].values[0];
        starpu_data_release(counters[i].handle);
        counter_expect(counters[i], counters[i].values[0]);
    }
    REQUIRE(streamed == 0);
}

const struct scenario choice_scenarios[] = {
    {"can-execute", can_execute}, {"workerids", workerids},   {"implementations", implementations},
    {"priorities", priorities},   {"starvation", starvation}, {NULL, NULL}};
