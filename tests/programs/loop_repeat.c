/* Usage: loop-repeat MEBIBYTES RUNS [parallel]
 *
 * Runs a loop over a kept array and checks the result. Prints, as JSON and in parts of the array,
 * what moved in each run and what devices ran, then what they ran in the mean. With `parallel`, the
 * cores become one parallel worker after the first run. */
#include <starpu_incremental.h>

#include "tests/programs/moved.h"

#include <stdlib.h>

enum {
    MULTIPLIER = 69069,
    ROUNDS = 16
};

static const char source[] = "__kernel void stir(__global uint *v, uint multiplier) {"
                             "    for (int round = 0; round < 16; round++)"
                             "        v[get_global_id(0)] = v[get_global_id(0)] * multiplier + 1;"
                             "}";

static uint32_t stirred(uint32_t value)
{
    for (int round = 0; round < ROUNDS; round++)
        value = value * MULTIPLIER + 1;
    return value;
}

static void stir(const struct incr_piece *piece)
{
    uint32_t *values = piece->arrays[0];
    for (size_t i = 0; i < piece->count; i++)
        values[i] = stirred(values[i]);
}

/* All the runs together are one linear function. */
static bool is_right(const uint32_t *values, size_t count, long runs)
{
    uint32_t of_zero = 0, of_one = 1;
    for (long run = 0; run < runs; run++) {
        of_zero = stirred(of_zero);
        of_one = stirred(of_one);
    }
    for (size_t i = 0; i < count; i++)
        if (values[i] != (of_one - of_zero) * (uint32_t)i + of_zero)
            return false;
    return true;
}

/* A context with no policy blocks all its workers but one. */
static unsigned join_cores(void)
{
    int cores[STARPU_NMAXWORKERS];
    const int count = starpu_worker_get_ids_by_type(STARPU_CPU_WORKER, cores, STARPU_NMAXWORKERS);
    return starpu_sched_ctx_create(cores, count, "parallel", 0);
}

int main(int argc, char **argv)
{
    if (argc < 3 || starpu_init(NULL) != 0)
        return 2;
    const size_t count = strtoul(argv[1], NULL, 10) << 18;
    const long runs = strtol(argv[2], NULL, 10);
    uint32_t *values = incr_pinned_alloc(count * sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = (uint32_t)i;
    const uint32_t multiplier = MULTIPLIER;
    const struct incr_loop_spec spec = {
        .name = "stir",
        .items = count,
        .arrays = {{values, sizeof *values, INCR_READ | INCR_WRITE | INCR_KEEP}},
        .arg = &multiplier,
        .arg_size = sizeof multiplier,
        .cpu = stir,
        .source = source};
    struct incr_loop *loop = NULL;
    if (!values || incr_loop_create(&spec, &loop) != 0)
        return 1;

    unsigned parallel = 0;
    take_moved_bytes();
    printf("{\"runs\": [");
    for (long run = 0; run < runs; run++) {
        if (run == 1 && argc > 3)
            parallel = join_cores();
        const size_t before = incr_loop_get_stats(loop).device_items;
        incr_loop_run(loop);
        printf("%s{\"moved\": %.12g, \"on_devices\": %.12g}", run ? ", " : "",
               take_moved_bytes() / (double)(count * sizeof *values),
               (double)(incr_loop_get_stats(loop).device_items - before) / (double)count);
    }
    printf("], \"on_devices\": %.12g}\n",
           (double)incr_loop_get_stats(loop).device_items / (double)count / (double)runs);
    incr_loop_destroy(loop);
    if (parallel)
        starpu_sched_ctx_delete(parallel);
    starpu_shutdown();
    const bool passed = is_right(values, count, runs);
    incr_pinned_free(values);
    return !passed;
}
