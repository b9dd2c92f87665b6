/* Tasks that do nothing, so that their time is the runtime's. */
#include "tests/bench/plain/work.h"

#include <starpu.h>
#include <stdlib.h>

static void nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

double run_queued(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "empty"};
    struct starpu_codelet codelet = {.cpu_funcs = {nothing}, .model = &model};
    const double start_us = starpu_timing_now();
    starpu_pause();
    for (long i = 0; i < (long)size; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "submit");
    }
    starpu_resume();
    starpu_task_wait_for_all();
    return (starpu_timing_now() - start_us) / size;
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
