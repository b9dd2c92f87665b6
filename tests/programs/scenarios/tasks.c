/* The kinds of task that reach a policy by unusual roads, or whose end it never hears of. */
#include "tests/programs/scenarios/scenarios.h"

#include <stdlib.h>

enum {
    TASKS = 100,
    /* More than the policy has names for. */
    FRESH_CODELETS = 1500
};

static void add_one_on_worker(void *buffers[], void *argument)
{
    REQUIRE((int)starpu_task_get_current()->workerid == starpu_worker_get_id());
    add_one(buffers, argument);
}

static void pinned(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {add_one_on_worker},
                                            .opencl_funcs = {add_one_on_worker},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1), other = counter_create(1);
    for (int i = 0; i < TASKS; i++) {
        submit_to_worker(task_on(&codelet, counter.handle), i % starpu_worker_get_count());
        submit(task_on(&increment, i % 2 ? counter.handle : other.handle));
        submit(task_on(&nothing, NULL));
    }
    counter_expect(counter, TASKS + TASKS / 2);
    counter_expect(other, TASKS / 2);
}

static void count_round(void *rounds)
{
    if (++*(int *)rounds == TASKS)
        starpu_task_get_current()->regenerate = 0;
}

static void regenerated(void)
{
    const struct counter counter = counter_create(1);
    struct starpu_task *tasks[] = {task_on(&increment, counter.handle), task_on(&nothing, NULL)};
    int rounds[2] = {0};
    for (int i = 0; i < 2; i++) {
        tasks[i]->regenerate = 1;
        tasks[i]->destroy = 0;
        tasks[i]->callback_func = count_round;
        tasks[i]->callback_arg = &rounds[i];
        submit(tasks[i]);
    }
    starpu_task_wait_for_all();
    REQUIRE(rounds[1] == TASKS);
    counter_expect(counter, TASKS);
    starpu_task_destroy(tasks[0]);
    starpu_task_destroy(tasks[1]);
}

static void clear(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], 0, false);
}

static void merge(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], *(int *)STARPU_VECTOR_GET_PTR(buffers[1]), true);
}

static void reduction(void)
{
    static struct starpu_codelet clearing = {
        .cpu_funcs = {clear}, .opencl_funcs = {clear}, .nbuffers = 1, .modes = {STARPU_W}};
    static struct starpu_codelet merging = {
        .cpu_funcs = {merge}, .nbuffers = 2, .modes = {STARPU_RW | STARPU_COMMUTE, STARPU_R}};
    static struct starpu_codelet adding = {
        .cpu_funcs = {add_one}, .opencl_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_REDUX}};
    const struct counter counter = counter_create(1);
    starpu_data_set_reduction_methods(counter.handle, &merging, &clearing);
    for (int i = 1; i <= TASKS; i++)
        submit(task_on(i % 10 ? &adding : &increment, counter.handle));
    counter_expect(counter, TASKS);
}

static void commuting(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {add_one},
                                            .opencl_funcs = {add_one},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW | STARPU_COMMUTE}};
    const struct counter counter = counter_create(64);
    for (int i = 1; i <= TASKS; i++)
        submit(task_on(i % 25 ? &codelet : &increment, counter.handle));
    counter_expect(counter, TASKS);
}

static void add_one_to_share(void *buffers[], void *argument)
{
    (void)argument;
    int *values = (int *)STARPU_VECTOR_GET_PTR(buffers[0]);
    const size_t width = starpu_combined_worker_get_size();
    for (size_t i = starpu_combined_worker_get_rank(); i < STARPU_VECTOR_GET_NX(buffers[0]);
         i += width)
        values[i]++;
    tasks_run += starpu_combined_worker_get_rank() == 0;
}

/* Every fourth task is given to both cores at once. */
static void parallel(void)
{
    static struct starpu_codelet codelet = {.type = STARPU_SPMD,
                                            .max_parallelism = 2,
                                            .cpu_funcs = {add_one_to_share},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    int cores[2];
    REQUIRE(starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, cores, 2) == 2);
    const int pair = starpu_combined_worker_assign_workerid(2, cores);
    const struct counter counter = counter_create(64);
    for (int i = 0; i < TASKS / 4; i++) {
        if (i % 4)
            submit(task_on(&codelet, counter.handle));
        else
            submit_to_worker(task_on(&codelet, counter.handle), pair);
    }
    counter_expect(counter, TASKS / 4);
}

static void add_one_and_linger(void *buffers[], void *argument)
{
    starpu_task_end_dep_add(starpu_task_get_current(), 1);
    add_one(buffers, argument);
}

/* The end is held back before submission or by the kernel, and released by the main thread. */
static void end_dep(void)
{
    static struct starpu_codelet lingering = {.cpu_funcs = {add_one_and_linger},
                                              .opencl_funcs = {add_one_and_linger},
                                              .nbuffers = 1,
                                              .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1);
    const long before = tasks_run;
    for (int i = 0; i < TASKS / 5; i++) {
        struct starpu_task *task = task_on(i % 2 ? &lingering : &increment, counter.handle);
        if (i % 2 == 0)
            starpu_task_end_dep_add(task, 1);
        submit(task);
        submit(task_on(&increment, counter.handle));
        await(&tasks_run, before + 2 * i + 1);
        starpu_task_end_dep_release(task);
    }
    counter_expect(counter, 2 * TASKS / 5);
}

#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
static void fail(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], 1, false);
    starpu_task_ft_failed(starpu_task_get_current());
    tasks_run++;
}

/* Every other task fails. */
static void failed(void)
{
    static struct starpu_codelet failing = {
        .name = "failing", .cpu_funcs = {fail}, .nbuffers = 1, .modes = {STARPU_W}};
    const struct counter counter = counter_create(1);
    for (int i = 0; i < TASKS; i++) {
        submit(task_on(&failing, counter.handle));
        submit(task_on(&increment, counter.handle));
    }
    counter_expect(counter, 2);
}
#endif

static void add_one_and_see_note(void *buffers[], void *note)
{
    REQUIRE(starpu_task_get_current()->sched_data == note);
    add_one(buffers, NULL);
}

/* Small numbers look like the policy's own tickets. */
static void sched_data(void)
{
    static struct starpu_codelet codelet = {
        .cpu_funcs = {add_one_and_see_note}, .nbuffers = 1, .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1);
    for (uintptr_t i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelet, counter.handle);
        task->cl_arg = task->sched_data = (void *)(i % 2 ? i : ~i);
        if (i % 3)
            submit(task);
        else
            submit_to_worker(task, starpu_worker_get_by_type(STARPU_CPU_WORKER, 0));
    }
    counter_expect(counter, TASKS);
}

static size_t size_from_argument(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    REQUIRE(task->cl_arg);
    return 1;
}

static void set_argument(void *task)
{
    ((struct starpu_task *)task)->cl_arg = task;
}

/* A model's size_base may rely on what a prologue sets. */
static void prologue(void)
{
    static struct starpu_perfmodel model = {
        .type = STARPU_HISTORY_BASED, .symbol = "prologue", .size_base = size_from_argument};
    static struct starpu_codelet codelet = {
        .cpu_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW}, .model = &model};
    const struct counter counter = counter_create(1);
    for (int i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelet, counter.handle);
        task->prologue_callback_func = set_argument;
        task->prologue_callback_arg = task;
        submit(task);
    }
    counter_expect(counter, TASKS);
}

static atomic_long links_run;

static size_t size_once_ready(struct starpu_task *task, unsigned implementation)
{
    (void)implementation;
    REQUIRE(links_run >= (intptr_t)task->cl_arg);
    return 1;
}

static uint32_t footprint_once_ready(struct starpu_task *task)
{
    return (uint32_t)size_once_ready(task, 0);
}

static void add_link(void *buffers[], void *argument)
{
    add_one(buffers, argument);
    links_run++;
}

/* A model's functions may read what earlier tasks compute. None has run during the submission. */
static void late_size(void)
{
    static struct starpu_perfmodel models[] = {
        {.type = STARPU_REGRESSION_BASED, .symbol = "late_size", .size_base = size_once_ready},
        {.type = STARPU_HISTORY_BASED,
         .symbol = "late_footprint",
         .footprint = footprint_once_ready}};
    static struct starpu_codelet codelets[2];
    for (int i = 0; i < 2; i++)
        codelets[i] = (struct starpu_codelet){.cpu_funcs = {add_link},
                                              .opencl_funcs = {add_link},
                                              .nbuffers = 1,
                                              .modes = {STARPU_RW},
                                              .model = &models[i]};
    const struct counter counter = counter_create(1);
    starpu_pause();
    for (intptr_t i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_on(&codelets[i % 2], counter.handle);
        task->cl_arg = (void *)i;
        submit(task);
    }
    starpu_resume();
    counter_expect(counter, TASKS);
}

/* As starpupy does: a nameless codelet for each task, freed when the task is done. */
static void fresh_codelets(void)
{
    const struct counter counter = counter_create(1);
    for (int i = 0; i < FRESH_CODELETS; i++) {
        struct starpu_codelet *codelet = malloc(sizeof *codelet);
        if (!codelet)
            abort();
        *codelet =
            (struct starpu_codelet){.cpu_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW}};
        struct starpu_task *task = task_on(codelet, counter.handle);
        task->callback_arg = codelet;
        task->callback_arg_free = 1;
        submit(task);
    }
    counter_expect(counter, FRESH_CODELETS);
}

const struct scenario task_scenarios[] = {{"pinned", pinned},
                                          {"regenerated", regenerated},
                                          {"reduction", reduction},
                                          {"commuting", commuting},
                                          {"parallel", parallel},
                                          {"end-dep", end_dep},
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
                                          {"failed", failed},
#endif
                                          {"sched-data", sched_data},
                                          {"prologue", prologue},
                                          {"late-size", late_size},
                                          {"fresh-codelets", fresh_codelets},
                                          {NULL, NULL}};
