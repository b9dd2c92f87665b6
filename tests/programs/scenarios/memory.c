/* Memories that are too small for the data. */
#include "tests/programs/scenarios/scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MIB_LENGTH = (1 << 20) / sizeof(int),
    TILE_LENGTH = MIB_LENGTH / 16,
    TILES = 48,
    ROUNDS = 12,
    CORE_US = 2000,
    PASSES = 4,
    STRIPS = 4,
    TIME_STEPS = 40,
    /* For each worker. In the order of submission, one or two are alive. */
    MOST_TEMPORARIES = 12
};

static starpu_data_handle_t homeless_tile(void)
{
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, -1, 0, TILE_LENGTH, sizeof(int));
    return handle;
}

/* One at a time, so that the first have gone to the disk by the end. */
static void fill_tiles(starpu_data_handle_t tiles[TILES])
{
    for (int i = 0; i < TILES; i++) {
        tiles[i] = homeless_tile();
        struct starpu_task *task = task_on(&overwrite, tiles[i]);
        task->synchronous = 1;
        submit(task);
    }
}

static void expect_tile(starpu_data_handle_t tile, int value)
{
    REQUIRE(starpu_data_acquire(tile, STARPU_R) == 0);
    const int *values = starpu_data_get_local_ptr(tile);
    for (size_t i = 0; i < TILE_LENGTH; i++)
        REQUIRE(values[i] == value);
    starpu_data_release(tile);
    starpu_data_unregister(tile);
}

static void write_successor(void *buffers[], void *argument)
{
    add_to_vector(buffers[2], *(int *)STARPU_VECTOR_GET_PTR(buffers[1]) + 1, false);
    usleep(CORE_US);
    add_one(buffers, argument);
}

/* For a main memory of 1 MiB. To prefetch a write-only operand, StarPU evicts and waits. */
static void out_of_core(void)
{
    static struct starpu_codelet codelet = {
        .cpu_funcs = {write_successor}, .nbuffers = 3, .modes = {STARPU_RW, STARPU_R, STARPU_W}};
    REQUIRE(starpu_disk_register(&starpu_disk_stdio_ops, ".", STARPU_DISK_SIZE_MIN) > 0);
    const struct counter lanes[] = {counter_create(1), counter_create(1)};
    starpu_data_handle_t inputs[TILES], outputs[TILES];
    fill_tiles(inputs);
    for (int i = 0; i < TILES; i++) {
        struct starpu_task *task = task_on(&codelet, lanes[i % 2].handle);
        task->handles[1] = inputs[i];
        task->handles[2] = outputs[i] = homeless_tile();
        submit(task);
    }
    starpu_task_wait_for_all();
    for (int i = 0; i < TILES; i++) {
        expect_tile(inputs[i], 1);
        expect_tile(outputs[i], 2);
    }
    counter_expect(lanes[0], TILES / 2);
    counter_expect(lanes[1], TILES / 2);
}

static atomic_long bytes_read;

static int read_and_count(void *disk, void *object, void *buffer, off_t offset, size_t bytes)
{
    bytes_read += (long)bytes;
    return starpu_disk_stdio_ops.read(disk, object, buffer, offset, bytes);
}

static void add_one_slowly(void *buffers[], void *argument)
{
    usleep(CORE_US / 10);
    add_one(buffers, argument);
}

/* For a main memory of 1 MiB. The program finishes each tile before the next, so none need be read
 * twice. The passes take that many codelets in turn. */
static void pass_over_tiles(int codelet_count)
{
    static const char *const names[PASSES] = {"first", "second", "third", "fourth"};
    static struct starpu_codelet codelets[PASSES];
    static struct starpu_disk_ops counting;
    for (int i = 0; i < PASSES; i++)
        codelets[i] = (struct starpu_codelet){
            .name = names[i], .cpu_funcs = {add_one_slowly}, .nbuffers = 1, .modes = {STARPU_RW}};
    counting = starpu_disk_stdio_ops;
    counting.read = read_and_count;
    REQUIRE(starpu_disk_register(&counting, ".", STARPU_DISK_SIZE_MIN) > 0);
    starpu_data_handle_t tiles[TILES];
    fill_tiles(tiles);
    bytes_read = 0;
    for (int i = 0; i < TILES * PASSES; i++)
        submit(task_on(&codelets[i % codelet_count], tiles[i / PASSES]));
    starpu_task_wait_for_all();
    fprintf(stderr, "tiles read: %zu\n", bytes_read / (TILE_LENGTH * sizeof(int)));
    for (int i = 0; i < TILES; i++)
        expect_tile(tiles[i], 1 + PASSES);
}

static void disk_chains(void)
{
    pass_over_tiles(1);
}

static void disk_pipelines(void)
{
    pass_over_tiles(PASSES);
}

static atomic_long temporaries_alive;

static void advance(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], *(int *)STARPU_VECTOR_GET_PTR(buffers[1]) + 1, false);
    usleep(CORE_US / 4);
    tasks_run++;
}

static void take_snapshot(void *buffers[], void *argument)
{
    (void)argument;
    add_to_vector(buffers[0], *(int *)STARPU_VECTOR_GET_PTR(buffers[1]), false);
    REQUIRE(++temporaries_alive <= MOST_TEMPORARIES * starpu_worker_get_count());
    tasks_run++;
}

static void save(void *buffers[], void *step)
{
    REQUIRE(*(int *)STARPU_VECTOR_GET_PTR(buffers[0]) == (intptr_t)step);
    usleep(CORE_US / 2);
    temporaries_alive--;
    tasks_run++;
}

static void submit_saving(starpu_data_handle_t strip, intptr_t step)
{
    static struct starpu_codelet copying = {
        .cpu_funcs = {take_snapshot}, .nbuffers = 2, .modes = {STARPU_W, STARPU_R}};
    static struct starpu_codelet saving = {.cpu_funcs = {save}, .nbuffers = 1, .modes = {STARPU_R}};
    starpu_data_handle_t temporary = homeless_tile();
    REQUIRE(starpu_task_insert(&copying, STARPU_W, temporary, STARPU_R, strip, 0) == 0);
    struct starpu_task *task = task_on(&saving, temporary);
    task->cl_arg = (void *)step;
    submit(task);
    starpu_data_unregister_submit(temporary);
}

/* A time loop saves every step through a temporary. No task waits for a save, so only the order of
 * submission says that it is due. */
static void temporaries(void)
{
    static struct starpu_codelet advancing = {
        .cpu_funcs = {advance}, .nbuffers = 3, .modes = {STARPU_W, STARPU_R, STARPU_R}};
    struct counter levels[2][STRIPS];
    for (int i = 0; i < 2 * STRIPS; i++)
        levels[i / STRIPS][i % STRIPS] = counter_create(1);
    starpu_pause();
    for (int step = 1; step <= TIME_STEPS; step++)
        for (int i = 0; i < STRIPS; i++) {
            const struct counter *old = levels[1 - step % 2], *next = levels[step % 2];
            REQUIRE(starpu_task_insert(&advancing, STARPU_W, next[i].handle, STARPU_R,
                                       old[i].handle, STARPU_R, old[(i + 1) % STRIPS].handle,
                                       0) == 0);
            submit_saving(next[i].handle, step);
        }
    starpu_resume();
    for (int step = TIME_STEPS - 1; step <= TIME_STEPS; step++)
        for (int i = 0; i < STRIPS; i++)
            counter_expect(levels[step % 2][i], step);
}

/* Slow on a core, so that the device would be the better place. */
static void add_one_best_on_device(void *buffers[], void *argument)
{
    if (starpu_worker_get_type(starpu_worker_get_id()) == STARPU_CPU_WORKER)
        usleep(CORE_US);
    add_one(buffers, argument);
}

static struct starpu_task *task_on_two(starpu_data_handle_t first, starpu_data_handle_t second,
                                       enum starpu_data_access_mode second_mode)
{
    static struct starpu_codelet codelet = {.name = "two operands",
                                            .cpu_funcs = {add_one_best_on_device},
                                            .opencl_funcs = {add_one_best_on_device},
                                            .nbuffers = STARPU_VARIABLE_NBUFFERS};
    struct starpu_task *task = task_on(&codelet, first);
    task->nbuffers = 2;
    task->modes[0] = STARPU_RW;
    task->handles[1] = second;
    task->modes[1] = second_mode;
    return task;
}

/* For a device of 2 MiB, which cannot hold one operand, or two together. An operand that a task
 * names twice needs its room once. */
static void oversize(void)
{
    const struct counter small = counter_create(1), huge = counter_create(3 * MIB_LENGTH),
                         large = counter_create(5 * MIB_LENGTH / 4),
                         other = counter_create(5 * MIB_LENGTH / 4);
    starpu_data_handle_t scratch;
    starpu_vector_data_register(&scratch, -1, 0, 3 * MIB_LENGTH, sizeof(int));
    for (int i = 0; i < ROUNDS; i++) {
        submit(task_on_two(huge.handle, small.handle, STARPU_R));
        submit(task_on_two(small.handle, scratch, STARPU_SCRATCH));
        submit(task_on_two(large.handle, other.handle, STARPU_R));
        submit_to_device(task_on_two(large.handle, large.handle, STARPU_R));
    }
    counter_expect(huge, ROUNDS);
    counter_expect(small, ROUNDS);
    counter_expect(large, 2 * ROUNDS);
    counter_expect(other, 0);
    starpu_data_unregister(scratch);
}

/* For a device of 2 MiB. This cannot succeed. */
static void oversize_everywhere(void)
{
    const struct counter huge = counter_create(3 * MIB_LENGTH);
    submit_to_device(task_on(&increment, huge.handle));
    counter_expect(huge, 1);
}

/* The cores could hold it, but they are not in its context. */
static void oversize_in_context(void)
{
    int device = starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0);
    const unsigned context = starpu_sched_ctx_create(
        &device, 1, "device", STARPU_SCHED_CTX_POLICY_NAME, getenv("STARPU_SCHED"), 0);
    const struct counter huge = counter_create(3 * MIB_LENGTH);
    REQUIRE(starpu_task_submit_to_ctx(task_on(&increment, huge.handle), context) == 0);
    counter_expect(huge, 1);
}

/* For a main memory of 1 MiB, which a buffer of the program's own does not count against. */
static void own_buffer(void)
{
    static int values[3 * MIB_LENGTH];
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, -1, 0, 3 * MIB_LENGTH, sizeof *values);
    starpu_vector_ptr_register(handle, STARPU_MAIN_RAM, (uintptr_t)values, 0, 0);
    submit(task_on(&overwrite, handle));
    starpu_data_unregister(handle);
    REQUIRE(values[0] == 1 && values[3 * MIB_LENGTH - 1] == 1);
}

/* With a disk, every ready task is prefetched, and StarPU does so again in a nested context. */
static void nested_beside_disk(void)
{
    REQUIRE(starpu_disk_register(&starpu_disk_stdio_ops, ".", STARPU_DISK_SIZE_MIN) > 0);
    int cores[] = {starpu_worker_get_by_type(STARPU_CPU_WORKER, 0),
                   starpu_worker_get_by_type(STARPU_CPU_WORKER, 1)};
    const unsigned context =
        starpu_sched_ctx_create(cores, 2, "pair", STARPU_SCHED_CTX_NESTED, 0, 0);
    const struct counter counter = counter_create(1);
    for (int i = 0; i < TILES; i++) {
        struct starpu_task *task = task_on(&increment, counter.handle);
        task->possibly_parallel = 1;
        REQUIRE(starpu_task_submit_to_ctx(task, 0) == 0);
    }
    starpu_task_wait_for_all();
    starpu_sched_ctx_delete(context);
    counter_expect(counter, TILES);
}

const struct scenario memory_scenarios[] = {{"oversize-in-context", oversize_in_context},
                                            {"own-buffer", own_buffer},
                                            {"nested-beside-disk", nested_beside_disk},
                                            {"out-of-core", out_of_core},
                                            {"disk-chains", disk_chains},
                                            {"disk-pipelines", disk_pipelines},
                                            {"temporaries", temporaries},
                                            {"oversize", oversize},
                                            {"oversize-everywhere", oversize_everywhere},
                                            {NULL, NULL}};
