/* Tasks that do nothing, or next to nothing, so that their time is the runtime's. */
#include "tests/bench/plain/work.h"

#include <math.h>
#include <starpu.h>
#include <stdlib.h>

static double spin_us;

static void nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

static void spin(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    const double end_us = starpu_timing_now() + spin_us;
    while (starpu_timing_now() < end_us)
        continue;
}

static void submit_many(struct starpu_codelet *codelet, long count)
{
    for (long i = 0; i < count; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = codelet;
        STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "submit");
    }
}

static double time_empty(long count, int queue_first)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "empty"};
    struct starpu_codelet codelet = {.cpu_funcs = {nothing}, .model = &model};
    const double start_us = starpu_timing_now();
    if (queue_first)
        starpu_pause();
    submit_many(&codelet, count);
    if (queue_first)
        starpu_resume();
    starpu_task_wait_for_all();
    return (starpu_timing_now() - start_us) / count;
}

double run_empty(double size)
{
    return time_empty(size, 0);
}

double run_queued(double size)
{
    return time_empty(size, 1);
}

double run_efficiency(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED};
    static char symbol[32];
    snprintf(symbol, sizeof symbol, "spin-%.0fns", 1e3 * size);
    model.symbol = symbol;
    struct starpu_codelet codelet = {.cpu_funcs = {spin}, .model = &model};
    const double workers = starpu_cpu_worker_get_count();
    const long count = fmin(20000, 1e5 * workers / size);
    spin_us = size;
    const double start_us = starpu_timing_now();
    submit_many(&codelet, count);
    starpu_task_wait_for_all();
    return count * spin_us / workers / (starpu_timing_now() - start_us);
}

/* A codelet that reads `reads` tiles and updates one. */
static struct starpu_codelet graph_codelet(struct starpu_perfmodel *model, int reads)
{
    struct starpu_codelet codelet = {.cpu_funcs = {nothing},
                                     .opencl_funcs = {nothing},
                                     .opencl_flags = {STARPU_OPENCL_ASYNC},
                                     .nbuffers = reads + 1,
                                     .modes = {STARPU_RW, STARPU_R, STARPU_R},
                                     .model = model};
    for (int i = reads + 1; i < 3; i++)
        codelet.modes[i] = 0;
    return codelet;
}

static void submit_step(struct starpu_codelet *codelet, int priority, starpu_data_handle_t updated,
                        starpu_data_handle_t first, starpu_data_handle_t second)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->priority = STARPU_MAX_PRIO > 1000 ? priority : STARPU_DEFAULT_PRIO;
    task->handles[0] = updated;
    task->handles[1] = first;
    task->handles[2] = second;
    STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "submit");
}

double run_graph(double size)
{
    static struct starpu_perfmodel models[] = {{.type = STARPU_HISTORY_BASED, .symbol = "potrf"},
                                               {.type = STARPU_HISTORY_BASED, .symbol = "trsm"},
                                               {.type = STARPU_HISTORY_BASED, .symbol = "syrk"},
                                               {.type = STARPU_HISTORY_BASED, .symbol = "gemm"}};
    struct starpu_codelet potrf = graph_codelet(&models[0], 0), trsm = graph_codelet(&models[1], 1),
                          syrk = graph_codelet(&models[2], 1), gemm = graph_codelet(&models[3], 2);
    enum {
        TILE_FLOATS = 256
    };
    const int n = size;
    float *values = calloc((size_t)n * n * TILE_FLOATS, sizeof *values);
    starpu_data_handle_t(*tile)[n] = calloc(n, sizeof *tile);
    for (int i = 0; i < n * n; i++)
        starpu_vector_data_register(&tile[i / n][i % n], STARPU_MAIN_RAM,
                                    (uintptr_t)&values[i * TILE_FLOATS], TILE_FLOATS,
                                    sizeof *values);

    const double start_us = starpu_timing_now();
    for (int k = 0; k < n; k++) {
        submit_step(&potrf, 3 * (n - k), tile[k][k], NULL, NULL);
        for (int i = k + 1; i < n; i++)
            submit_step(&trsm, 3 * n - 2 * k - i, tile[i][k], tile[k][k], NULL);
        for (int j = k + 1; j < n; j++) {
            submit_step(&syrk, 3 * n - k - 2 * j, tile[j][j], tile[j][k], NULL);
            for (int i = j + 1; i < n; i++)
                submit_step(&gemm, 3 * n - k - j - i, tile[i][j], tile[i][k], tile[j][k]);
        }
    }
    starpu_task_wait_for_all();
    const double time_us = starpu_timing_now() - start_us;

    for (int i = 0; i < n * n; i++)
        starpu_data_unregister(tile[i / n][i % n]);
    free(tile);
    free(values);
    return time_us / (n * (n + 1.0) * (n + 2) / 6);
}
