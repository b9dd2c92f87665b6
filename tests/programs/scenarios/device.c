/* Data that moves between memories. Most of these need an OpenCL device. */
#include "tests/programs/scenarios/scenarios.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TILES = 24,
    TILE_LENGTH = 64 * 1024,
    PASSES = 4,
    CHAIN_LENGTH = 2000,
    PARTS = 4,
    FAST_US = 100
};

static void expect_value(void *buffers[], void *value)
{
    const int *values = (int *)STARPU_VECTOR_GET_PTR(buffers[0]);
    for (size_t i = 0; i < STARPU_VECTOR_GET_NX(buffers[0]); i++)
        REQUIRE(values[i] == (intptr_t)value);
    tasks_run++;
}

static void submit_check(starpu_data_handle_t handle, intptr_t value)
{
    static struct starpu_codelet check = {
        .cpu_funcs = {expect_value}, .nbuffers = 1, .modes = {STARPU_R}};
    struct starpu_task *task = task_on(&check, handle);
    task->cl_arg = (void *)value;
    submit(task);
}

/* `first` makes every other pass over the tiles, and any worker may make the rest. */
static void sweep(struct starpu_codelet *first)
{
    struct counter counters[TILES];
    for (int i = 0; i < TILES; i++)
        counters[i] = counter_create(TILE_LENGTH);
    for (int i = 0; i < PASSES * TILES; i++)
        submit(task_on(i / TILES % 2 ? &increment : first, counters[i % TILES].handle));
    for (int i = 0; i < TILES; i++)
        counter_expect(counters[i], PASSES);
}

static void tiles(void)
{
    sweep(&increment);
}

static void device_only(void)
{
    static struct starpu_codelet codelet = {
        .name = "device only", .opencl_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW}};
    sweep(&codelet);
}

static atomic_long device_runs;

static void add_one_at_a_changing_pace(void *buffers[], void *argument)
{
    const bool on_device = starpu_worker_get_type(starpu_worker_get_id()) != STARPU_CPU_WORKER;
    const long run = on_device ? ++device_runs : 0;
    usleep(!on_device ? 10 * FAST_US : run > 5 && run <= 10 ? 100 * FAST_US : FAST_US);
    add_one(buffers, argument);
}

/* The device is 100 times slower for a few tasks, as when another process takes it. */
static void slow_spell(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {add_one_at_a_changing_pace},
                                            .opencl_funcs = {add_one_at_a_changing_pace},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    const struct counter counter = counter_create(1);
    for (int i = 0; i < 12; i++)
        submit_to_device(task_on(&codelet, counter.handle));
    sweep(&codelet);
    counter_expect(counter, 12);
}

static void homeless(void)
{
    for (int i = 0; i < TILES; i++) {
        starpu_data_handle_t handle;
        starpu_vector_data_register(&handle, -1, 0, TILE_LENGTH, sizeof(int));
        struct starpu_task *first = task_on(&overwrite, handle);
        if (i % 2 && starpu_opencl_worker_get_count())
            first->where = STARPU_OPENCL;
        submit(first);
        submit(task_on(&increment, handle));
        submit_check(handle, 2);
        starpu_data_unregister_submit(handle);
    }
}

static void chain(void)
{
    const struct counter counter = counter_create(1);
    for (int i = 0; i < CHAIN_LENGTH; i++)
        submit_to_device(task_on(&increment, counter.handle));
    counter_expect(counter, CHAIN_LENGTH);
}

/* What follows comes right behind the write: every other time before it has ended. */
static void write_on_device(starpu_data_handle_t handle, int round)
{
    struct starpu_task *task = task_on(&increment, handle);
    task->synchronous = round % 2;
    submit_to_device(task);
}

static void invalidate_behind(void)
{
    for (int i = 0; i < TILES; i++) {
        const struct counter counter = counter_create(TILE_LENGTH);
        submit(task_on(&increment, counter.handle));
        write_on_device(counter.handle, i);
        starpu_data_invalidate_submit(counter.handle);
        if (i % 4 < 2)
            submit(task_on(&overwrite, counter.handle));
        else
            submit_to_device(task_on(&overwrite, counter.handle));
        counter_expect(counter, 1);
    }
}

static void rewrite_behind(void)
{
    for (int i = 0; i < TILES; i++) {
        const struct counter counter = counter_create(TILE_LENGTH);
        write_on_device(counter.handle, i);
        submit_to_device(task_on(&increment, counter.handle));
        counter_expect(counter, 2);
    }
}

/* Leaves every tile's only copy on the device. */
static void write_tiles_on_device(struct counter *counters)
{
    for (int i = 0; i < TILES; i++)
        counters[i] = counter_create(4 * TILE_LENGTH);
    for (int i = 0; i < TILES; i++)
        submit_to_device(task_on(&increment, counters[i].handle));
}

/* Once the tasks are waited for, the memory is the program's again. */
static void discard_tiles(struct counter *counters)
{
    for (int i = TILES - 1; i >= 0; i--)
        starpu_data_unregister_submit(counters[i].handle);
    starpu_task_wait_for_all();
    for (int i = TILES - 1; i >= 0; i--)
        counters[i].values[counters[i].length - 1] = -1;
    usleep(50000);
    for (int i = 0; i < TILES; i++) {
        REQUIRE(counters[i].values[counters[i].length - 1] == -1);
        free(counters[i].values);
    }
}

static void unregister_behind(void)
{
    struct counter counters[TILES];
    write_tiles_on_device(counters);
    discard_tiles(counters);
}

static void unregister_after_wait(void)
{
    struct counter counters[TILES];
    write_tiles_on_device(counters);
    starpu_task_wait_for_all();
    discard_tiles(counters);
}

/* Run it last: the data is never unregistered. */
static void shutdown_behind(void)
{
    static struct counter counters[TILES];
    write_tiles_on_device(counters);
}

/* A paused driver moves no data, so nothing may be under way when the tasks have ended. */
static void pause_behind(void)
{
    struct counter counters[TILES];
    write_tiles_on_device(counters);
    starpu_task_wait_for_all();
    starpu_pause();
    for (int i = 0; i < TILES; i++) {
        if (i % 2)
            starpu_data_invalidate(counters[i].handle);
        starpu_data_unregister_no_coherency(counters[i].handle);
        free(counters[i].values);
    }
    starpu_resume();
}

/* The device is inside a kernel that ends only after the program has waited for another task. */
static void wait_beside(void)
{
    struct starpu_codelet held = {.name = "held", .opencl_funcs = {gate.cpu_funcs[0]}};
    const struct counter counter = counter_create(TILE_LENGTH);
    write_on_device(counter.handle, 1);
    submit(task_on(&held, NULL));
    await(&gate_entered, 1);
    struct starpu_task *task = task_on(&nothing, NULL);
    task->detach = 0;
    submit(task);
    REQUIRE(starpu_task_wait(task) == 0);
    gate_open = 1;
    starpu_task_wait_for_all();
    counter_expect(counter, 1);
}

/* For a device that holds few of the tiles: it must evict others around a partitioned one. */
static void partition_and_evict(void)
{
    struct starpu_data_filter filter = {.filter_func = starpu_vector_filter_block,
                                        .nchildren = PARTS};
    struct counter counters[TILES];
    for (int i = 0; i < TILES; i++) {
        counters[i] = counter_create(TILE_LENGTH);
        for (int j = 0; j < TILE_LENGTH; j++)
            counters[i].values[j] = 10 * i;
    }
    for (int i = 0; i < TILES; i++) {
        write_on_device(counters[i].handle, 1);
        if (i == 0)
            starpu_data_partition(counters[0].handle, &filter);
    }
    for (int part = 0; part < PARTS; part++)
        write_on_device(starpu_data_get_sub_data(counters[0].handle, 1, part), 1);
    for (int i = TILES - 1; i > 0; i--)
        write_on_device(counters[i].handle, 1);
    starpu_data_unpartition(counters[0].handle, STARPU_MAIN_RAM);
    for (int i = 0; i < TILES; i++)
        counter_expect(counters[i], 10 * i + 2);
}

static void partition_behind(void)
{
    struct starpu_data_filter filter = {.filter_func = starpu_vector_filter_block,
                                        .nchildren = PARTS};
    for (int i = 0; i < TILES / 2; i++) {
        const struct counter counter = counter_create(TILE_LENGTH);
        starpu_data_handle_t parts[PARTS];
        starpu_data_partition_plan(counter.handle, &filter, parts);
        write_on_device(counter.handle, i);
        for (int part = 0; part < PARTS; part++) {
            if (part % 2)
                write_on_device(parts[part], i);
            else
                submit(task_on(&increment, parts[part]));
        }
        write_on_device(counter.handle, i);
        starpu_data_partition_clean(counter.handle, PARTS, parts);
        counter_expect(counter, 3);
    }
}

#ifdef STARPU_USE_OPENCL
static void *run_driver(void *driver)
{
    REQUIRE(starpu_driver_run(driver) == 0);
    return NULL;
}

/* Run it alone: StarPU is restarted with a driver that the program runs, and stops. */
static void own_driver(void)
{
    static struct starpu_driver driver = {.type = STARPU_OPENCL_WORKER};
    starpu_opencl_get_device(0, &driver.id.opencl_id);
    starpu_shutdown();
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.not_launched_drivers = &driver;
    conf.n_not_launched_drivers = 1;
    REQUIRE(starpu_init(&conf) == 0);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run_driver, &driver) == 0);
    const struct counter counter = counter_create(1);
    submit_to_device(task_on(&increment, counter.handle));
    counter_expect(counter, 1);
    starpu_drivers_request_termination();
    pthread_join(thread, NULL);
    starpu_shutdown();
    tasks_run = 0;
    REQUIRE(starpu_init(NULL) == 0);
}
#endif

static void greet(void *greeted)
{
    ++*(atomic_long *)greeted;
}

/* Libraries set each device up in this way. StarPU never reports the end of these tasks. */
static void each_worker(void)
{
    atomic_long greeted = 0;
    for (int i = 0; i < TILES; i++)
        starpu_execute_on_each_worker_ex(greet, &greeted, STARPU_CPU | STARPU_OPENCL, "greet");
    REQUIRE(greeted == TILES * starpu_worker_get_count());
    tiles();
}

/* A memory node appears after the first tasks, in the current folder, and then holds the data. */
static void late_disk(void)
{
    tiles();
    const int disk = starpu_disk_register(&starpu_disk_unistd_ops, ".", STARPU_DISK_SIZE_MIN);
    REQUIRE(disk > 0);
    const struct counter counter = counter_create(TILE_LENGTH);
    for (int i = 0; i < PASSES; i++) {
        REQUIRE(starpu_data_acquire_on_node(counter.handle, disk, STARPU_RW) == 0);
        starpu_data_release_on_node(counter.handle, disk);
        submit(task_on(&increment, counter.handle));
    }
    counter_expect(counter, PASSES);
}

/* For one core. While it is busy, the inputs of the tasks behind it must start from the disk. */
static void prefetch_from_disk(void)
{
    static struct starpu_codelet codelet = {
        .cpu_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW}};
    /* With several reads at once, the unistd disk has glibc start threads that crash TSan. */
    const int disk = starpu_disk_register(&starpu_disk_stdio_ops, ".", STARPU_DISK_SIZE_MIN);
    REQUIRE(disk > 0);
    struct counter counters[PARTS];
    for (int i = 0; i < PARTS; i++) {
        counters[i] = counter_create(TILE_LENGTH);
        REQUIRE(starpu_data_acquire_on_node(counters[i].handle, disk, STARPU_RW) == 0);
        starpu_data_release_on_node(counters[i].handle, disk);
    }
    submit(task_on(&gate, NULL));
    await(&gate_entered, 1);
    for (int i = 0; i < PARTS; i++) {
        REQUIRE(!starpu_data_is_on_node(counters[i].handle, STARPU_MAIN_RAM));
        submit(task_on(&codelet, counters[i].handle));
        REQUIRE(starpu_data_is_on_node(counters[i].handle, STARPU_MAIN_RAM));
    }
    gate_open = 1;
    for (int i = 0; i < PARTS; i++)
        counter_expect(counters[i], 1);
}

const struct scenario device_scenarios[] = {{"tiles", tiles},
                                            {"device-only", device_only},
                                            {"slow-spell", slow_spell},
                                            {"homeless", homeless},
                                            {"chain", chain},
                                            {"invalidate-behind", invalidate_behind},
                                            {"rewrite-behind", rewrite_behind},
                                            {"unregister-behind", unregister_behind},
                                            {"unregister-after-wait", unregister_after_wait},
                                            {"shutdown-behind", shutdown_behind},
                                            {"partition-behind", partition_behind},
                                            {"pause-behind", pause_behind},
                                            {"wait-beside", wait_beside},
                                            {"partition-and-evict", partition_and_evict},
                                            {"each-worker", each_worker},
#ifdef STARPU_USE_OPENCL
                                            {"own-driver", own_driver},
#endif
                                            {"late-disk", late_disk},
                                            {"prefetch-from-disk", prefetch_from_disk},
                                            {NULL, NULL}};
