/* A plain StarPU program that can be held back in each of the ways that a report names. It sweeps
 * over tiles, with one task of "update" for each. Its kernels sleep, unless told to spin. It prints
 * the seconds from the first submission until the results are home. Each argument is NAME=NUMBER:
 *   sweeps, tiles, bytes   how many of each, and a tile's size
 *   edges                  further tiles of a hundredth of that size, and of an update's time
 *   cpu, opencl            an update's microseconds on a core and on a device; -1 if it cannot run
 *   pivot, pivot_opencl    the same for a task "pivot", which stands between any two sweeps
 *   think                  the microseconds that the program needs before it submits a sweep
 *   gap                    the same before each update
 *   tags=1, depend=1       each task waits for the one before, by a tag or a declared dependency
 *   apart=1                pivots only read the datum that they share with the updates
 *   wait=1                 it waits for each sweep's tasks
 *   fetch=1                it changes each tile in main memory after each sweep
 *   wont_use=1             it calls starpu_data_wont_use() after a tile's last update
 *   pinned=1               the tiles come from starpu_malloc()
 *   spin=1                 times are those of a core that does nothing else */
#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long sweeps = 1, tiles = 8, bytes = 64, update_us[2] = {10000, -1}, pivot_us[2] = {-1, -1};
static long edges, edge_us[2], think_us, waits, fetches, wont_use, pinned, spins;
static long gap_us, tags, depends, apart;

static bool read_argument(const char *word)
{
    static const struct {
        const char *name;
        long *value;
    } options[] = {{"sweeps=", &sweeps},       {"tiles=", &tiles},
                   {"bytes=", &bytes},         {"cpu=", &update_us[0]},
                   {"opencl=", &update_us[1]}, {"pivot=", &pivot_us[0]},
                   {"think=", &think_us},      {"pivot_opencl=", &pivot_us[1]},
                   {"wait=", &waits},          {"fetch=", &fetches},
                   {"wont_use=", &wont_use},   {"pinned=", &pinned},
                   {"spin=", &spins},          {"edges=", &edges},
                   {"gap=", &gap_us},          {"tags=", &tags},
                   {"depend=", &depends},      {"apart=", &apart}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (strncmp(word, options[i].name, strlen(options[i].name)) == 0) {
            *options[i].value = strtol(word + strlen(options[i].name), NULL, 10);
            return true;
        }
    }
    fprintf(stderr, "limited: unknown argument %s\n", word);
    return false;
}

static double thread_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return starpu_timing_timespec_to_us(&now);
}

static void spend(long time_us)
{
    if (time_us && !spins)
        usleep(time_us);
    for (const double end_us = spins ? thread_us() + time_us : 0; spins && thread_us() < end_us;)
        continue;
}

static void pass_time(void *buffers[], void *times_us)
{
    (void)buffers;
    const bool on_device = starpu_worker_get_type(starpu_worker_get_id()) != STARPU_CPU_WORKER;
    spend(((const long *)times_us)[on_device]);
}

/* A task must outlive the declaration that names it, so a chain's tasks are never destroyed. */
static void link_to_last(struct starpu_task *task)
{
    static struct starpu_task *last;
    static starpu_tag_t count;
    task->use_tag = tags;
    task->tag_id = ++count;
    task->destroy = !depends;
    if (tags && last)
        starpu_tag_declare_deps(count, 1, count - 1);
    if (depends && last)
        starpu_task_declare_deps_array(task, 1, &last);
    last = task;
}

static struct starpu_codelet codelet_of(const char *name, const long times_us[2])
{
    return (struct starpu_codelet){.name = name,
                                   .cpu_funcs = {times_us[0] < 0 ? NULL : pass_time},
                                   .opencl_funcs = {times_us[1] < 0 ? NULL : pass_time},
                                   .nbuffers = STARPU_VARIABLE_NBUFFERS};
}

static void submit(struct starpu_codelet *codelet, long *times_us, starpu_data_handle_t written,
                   starpu_data_handle_t read)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->cl_arg = times_us;
    task->nbuffers = read ? 2 : 1;
    task->handles[0] = written;
    task->handles[1] = read;
    task->modes[0] = apart && times_us == pivot_us ? STARPU_R : STARPU_RW;
    task->modes[1] = STARPU_R;
    link_to_last(task);
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_task_submit");
}

static void touch_at_home(starpu_data_handle_t *handles)
{
    for (long tile = 0; tile < tiles; tile++)
        if (starpu_data_acquire(handles[tile], STARPU_RW) == 0)
            starpu_data_release(handles[tile]);
}

static void run_sweeps(starpu_data_handle_t *handles, starpu_data_handle_t shared)
{
    static struct starpu_codelet update, pivot;
    update = codelet_of("update", update_us);
    pivot = codelet_of("pivot", pivot_us);
    const bool pivots = pivot_us[0] >= 0 || pivot_us[1] >= 0;
    for (long sweep = 0; sweep < sweeps; sweep++) {
        if (think_us)
            usleep(think_us);
        if (pivots)
            submit(&pivot, pivot_us, shared, NULL);
        for (long tile = 0; tile < tiles; tile++) {
            spend(gap_us);
            submit(&update, tile < tiles - edges ? update_us : edge_us, handles[tile],
                   pivots ? shared : NULL);
            if (wont_use && sweep == sweeps - 1)
                starpu_data_wont_use(handles[tile]);
        }
        if (waits)
            starpu_task_wait_for_all();
        if (fetches)
            touch_at_home(handles);
    }
    starpu_task_wait_for_all();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!read_argument(argv[i]))
            return 2;
    if (tiles < 1 || bytes < 1 || starpu_init(NULL) != 0)
        return EXIT_FAILURE;
    tiles += edges;
    for (int i = 0; i < 2; i++)
        edge_us[i] = update_us[i] / 100;
    const int flags = pinned ? STARPU_MALLOC_PINNED : 0;
    void *memory;
    if (starpu_malloc_flags(&memory, tiles * bytes, flags) != 0)
        return EXIT_FAILURE;
    starpu_data_handle_t *handles = calloc(tiles, sizeof(starpu_data_handle_t)), shared;
    if (!handles)
        return EXIT_FAILURE;
    memset(memory, 1, tiles * bytes);
    for (long tile = 0; tile < tiles; tile++)
        starpu_vector_data_register(&handles[tile], STARPU_MAIN_RAM,
                                    (uintptr_t)memory + tile * bytes,
                                    tile < tiles - edges ? bytes : bytes / 100, 1);
    static int value;
    starpu_variable_data_register(&shared, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);

    const double start_us = starpu_timing_now();
    run_sweeps(handles, shared);
    for (long tile = 0; tile < tiles; tile++)
        starpu_data_unregister(handles[tile]);
    printf("%.6f\n", (starpu_timing_now() - start_us) / 1e6);

    starpu_data_unregister(shared);
    free((void *)handles);
    starpu_free_flags(memory, tiles * bytes, flags);
    starpu_shutdown();
    return EXIT_SUCCESS;
}
