/* Usage: grain-tasks machine
 *        grain-tasks chains|stencil|cholesky|tree|nested US KIB SPINS_PER_US CORES
 *
 * Brief tasks on cores, in plain StarPU. Each computes for US microseconds, and passes once over
 * its operands of KIB KiB. Prints the milliseconds, the number of tasks and a checksum of the data.
 * `machine` prints the last two arguments, which give the same work to runs with other workers. */
#include <math.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TASKS = 150000,
    TILES_PER_CORE = 8,
    LINE_BYTES = 64
};
static const double PERFECT_RUN_US = 4e5;

static long spins, words;
static atomic_long task_count;
static starpu_data_handle_t *tiles;
static uint64_t *memory;

static void spin(long count)
{
    volatile double kept = 1; /* so that the compiler can neither foresee nor drop the loop */
    double x = kept;
    for (long i = 0; i < count; i++)
        x = x * 0.999999 + 1e-6;
    kept = x;
}

static double spins_per_us(void)
{
    double least_us = INFINITY;
    for (int i = 0; i < 20; i++) {
        const double start_us = starpu_timing_now();
        spin(1000000);
        least_us = fmin(least_us, starpu_timing_now() - start_us);
    }
    return 1e6 / least_us;
}

/* The last operand is written. */
static void compute(void *buffers[], void *argument)
{
    const int count = STARPU_TASK_GET_NBUFFERS(starpu_task_get_current());
    uint64_t *restrict out = (uint64_t *)STARPU_VECTOR_GET_PTR(buffers[count - 1]);
    (void)argument;
    for (long i = 0; i < words; i++)
        out[i]++;
    for (int b = 0; b < count - 1; b++) {
        const uint64_t *restrict in = (uint64_t *)STARPU_VECTOR_GET_PTR(buffers[b]);
        for (long i = 0; i < words; i++)
            out[i] ^= in[i];
    }
    spin(spins);
}

#define CODELET(id, kernel, count, ...)                                                            \
    static struct starpu_perfmodel id##_model = {.type = STARPU_HISTORY_BASED, .symbol = #id};     \
    static struct starpu_codelet id = {.cpu_funcs = {kernel},                                      \
                                       .nbuffers = (count),                                        \
                                       .modes = {__VA_ARGS__},                                     \
                                       .name = #id,                                                \
                                       .model = &id##_model}

static void branch(void *buffers[], void *argument);

CODELET(branching, branch, 0, STARPU_NONE);
CODELET(one, compute, 1, STARPU_RW);
CODELET(two, compute, 2, STARPU_R, STARPU_RW);
CODELET(three, compute, 3, STARPU_R, STARPU_R, STARPU_RW);
CODELET(four, compute, 4, STARPU_R, STARPU_R, STARPU_R, STARPU_RW);

static void submit(struct starpu_task *task)
{
    const int status = starpu_task_submit(task);
    STARPU_CHECK_RETURN_VALUE(status, "submit");
    atomic_fetch_add_explicit(&task_count, 1, memory_order_relaxed);
}

static void submit_on(struct starpu_codelet *codelet, int priority, const long operands[4])
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->priority = priority;
    for (int i = 0; i < codelet->nbuffers; i++)
        task->handles[i] = tiles[operands[i]];
    submit(task);
}

/* A search tree: tasks that submit tasks, with no data. */
static void nested(long size)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = &branching;
    task->cl_arg = (void *)size;
    submit(task);
}

static void branch(void *buffers[], void *argument)
{
    const long below = (long)argument - 1;
    (void)buffers;
    if (below / 3)
        nested(below / 3);
    if (below - below / 3)
        nested(below - below / 3);
    spin(spins);
}

static void chains(long width, long count)
{
    for (long i = 0; i < count; i++)
        submit_on(&one, 0, (long[4]){i % width});
}

static void cholesky(long n)
{
    for (long k = 0; k < n; k++) {
        submit_on(&one, 2 * (n - k), (long[4]){k * n + k});
        for (long m = k + 1; m < n; m++)
            submit_on(&two, 2 * n - k - m, (long[4]){k * n + k, m * n + k});
        for (long j = k + 1; j < n; j++) {
            submit_on(&two, 2 * n - k - j, (long[4]){j * n + k, j * n + j});
            for (long m = j + 1; m < n; m++)
                submit_on(&three, 2 * n - j - m, (long[4]){m * n + k, j * n + k, m * n + j});
        }
    }
}

static void stencil(long width, long steps)
{
    for (long step = 0; step < steps; step++) {
        const long from = step % 2 * width, to = width - from;
        for (long i = 0; i < width; i++) {
            const long left = (i + width - 1) % width, right = (i + 1) % width;
            submit_on(&four, 0, (long[4]){from + left, from + i, from + right, to + i});
        }
    }
}

/* Rounds of a reduction tree, with a wait after each. */
static void tree(long width, long rounds)
{
    for (long round = 0; round < rounds; round++) {
        chains(width, width);
        for (long gap = 1; gap < width; gap *= 2)
            for (long i = 0; i + gap < width; i += 2 * gap)
                submit_on(&two, 0, (long[4]){i + gap, i});
        starpu_task_wait_for_all();
    }
}

/* Each tile has cache lines of its own. */
static void register_tiles(long count)
{
    const size_t bytes = (words * sizeof *memory + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    tiles = calloc(count, sizeof(starpu_data_handle_t));
    memory = aligned_alloc(LINE_BYTES, count * bytes);
    if (!tiles || !memory) {
        fputs("grain-tasks: out of memory\n", stderr);
        exit(1);
    }
    memset(memory, 0, count * bytes);
    for (long i = 0; i < count; i++) {
        uint64_t *tile = memory + i * bytes / sizeof *memory;
        tile[0] = i * 0x9E3779B97F4A7C15;
        starpu_vector_data_register(&tiles[i], STARPU_MAIN_RAM, (uintptr_t)tile, words,
                                    sizeof *memory);
    }
}

static uint64_t unregister_tiles(long count)
{
    uint64_t checksum = 0;
    for (long i = 0; i < count; i++) {
        checksum = checksum * 31 + *(uint64_t *)starpu_data_handle_to_pointer(tiles[i], 0);
        starpu_data_unregister(tiles[i]);
    }
    free(tiles);
    free(memory);
    return checksum;
}

static int run(const char *shape, double us, long cores)
{
    const long wanted = fmin(PERFECT_RUN_US * cores / us, MOST_TASKS);
    const long width = TILES_PER_CORE * cores, side = cbrt(6.0 * wanted);
    const long tile_count = strcmp(shape, "cholesky") == 0 ? side * side : 2 * width;
    int status = 0;
    register_tiles(tile_count);

    const double start_us = starpu_timing_now();
    if (strcmp(shape, "chains") == 0)
        chains(width, wanted);
    else if (strcmp(shape, "stencil") == 0)
        stencil(width, wanted / width + 1);
    else if (strcmp(shape, "cholesky") == 0)
        cholesky(side);
    else if (strcmp(shape, "tree") == 0)
        tree(2 * width, wanted / (4 * width) + 1);
    else if (strcmp(shape, "nested") == 0)
        nested(wanted);
    else
        status = 2;
    starpu_task_wait_for_all();
    const double ms = (starpu_timing_now() - start_us) / 1e3;

    const unsigned long long checksum = unregister_tiles(tile_count);
    if (status)
        fprintf(stderr, "grain-tasks: there is no shape '%s'\n", shape);
    else
        printf("%.1f %ld %llx\n", ms, atomic_load(&task_count), checksum);
    return status;
}

int main(int argc, char **argv)
{
    const double us = argc == 6 ? strtod(argv[2], NULL) : 0;
    const long cores = argc == 6 ? strtol(argv[5], NULL, 10) : 0;
    const int describing = argc == 2 && strcmp(argv[1], "machine") == 0;
    if (!describing && !(us >= 0.1 && us <= PERFECT_RUN_US && cores > 0)) {
        fputs("usage: grain-tasks machine, or grain-tasks SHAPE US KIB SPINS_PER_US CORES\n",
              stderr);
        return 2;
    }
    const double rate = describing ? spins_per_us() : strtod(argv[4], NULL);
    if (starpu_init(NULL))
        return 1;
    int status = 0;
    if (describing) {
        printf("%f %u\n", rate, starpu_cpu_worker_get_count());
    } else {
        words = fmax(strtod(argv[3], NULL) * 1024 / sizeof *memory, 1);
        spins = us * rate;
        status = run(argv[1], us, cores);
    }
    starpu_shutdown();
    return status;
}
