/* Usage: light ITEMS RUNS plain|keep
 *
 * Repeats a loop that does almost nothing with each item, and prints the seconds that it took. */
#include <starpu_incremental.h>

#include <stdlib.h>
#include <string.h>

static void count_up(const struct incr_piece *piece)
{
    uint32_t *values = piece->arrays[0];
    for (size_t i = 0; i < piece->count; i++)
        values[i]++;
}

int main(int argc, char **argv)
{
    if (argc != 4 || starpu_init(NULL) != 0)
        return 2;
    const size_t items = strtoul(argv[1], NULL, 10), runs = strtoul(argv[2], NULL, 10);
    uint32_t *values = incr_pinned_alloc(items * sizeof *values);
    const unsigned keep = strcmp(argv[3], "keep") == 0 ? INCR_KEEP : 0;
    const struct incr_loop_spec spec = {
        .name = "count_up",
        .items = items,
        .arrays = {{values, sizeof *values, INCR_READ | INCR_WRITE | keep}},
        .cpu = count_up,
        .source = "__kernel void count_up(__global uint *v) { v[get_global_id(0)]++; }"};
    struct incr_loop *loop = NULL;
    if (!values || incr_loop_create(&spec, &loop) != 0)
        return EXIT_FAILURE;
    memset(values, 0, items * sizeof *values);

    const double start_us = starpu_timing_now();
    for (size_t run = 0; run < runs; run++)
        incr_loop_run(loop);
    incr_loop_destroy(loop);
    printf("%.6f\n", (starpu_timing_now() - start_us) / 1e6);

    size_t wrong = 0;
    for (size_t i = 0; i < items; i++)
        wrong += values[i] != runs;
    incr_pinned_free(values);
    starpu_shutdown();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
