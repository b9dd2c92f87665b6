/* Programs whose shape could make a policy's own work grow faster than the number of tasks. */
#include "tests/bench/plain/work.h"

#include <math.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CODELETS = 1000,
    BRIEF_TASKS = 2000,
    LONG_US = 200000
};

static void nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

static struct starpu_codelet hybrid_codelet(struct starpu_perfmodel *model)
{
    return (struct starpu_codelet){.cpu_funcs = {nothing},
                                   .opencl_funcs = {nothing},
                                   .opencl_flags = {STARPU_OPENCL_ASYNC},
                                   .nbuffers = 1,
                                   .modes = {STARPU_RW},
                                   .model = model};
}

/* Queues `rounds` tasks on each handle, then lets them run, and unregisters the handles. Returns
 * the microseconds for each task. Handle i uses codelet i * `stride`. */
static double time_rounds(struct starpu_codelet *codelets, int stride,
                          const starpu_data_handle_t *handles, int count, int rounds)
{
    starpu_pause();
    const double start_us = starpu_timing_now();
    for (int i = 0; i < count * rounds; i++) {
        struct starpu_codelet *codelet = &codelets[i % count * stride];
        STARPU_CHECK_RETURN_VALUE(
            starpu_task_insert(codelet, codelet->modes[0], handles[i % count], 0), "submit");
    }
    starpu_resume();
    starpu_task_wait_for_all();
    const double time_us = starpu_timing_now() - start_us;
    for (int i = 0; i < count; i++)
        starpu_data_unregister(handles[i]);
    return time_us / count / rounds;
}

static double time_matrices(struct starpu_codelet *codelets, int stride, int count, int rounds,
                            int longest_side)
{
    starpu_data_handle_t *handles = calloc(count, sizeof(starpu_data_handle_t));
    char *memory = calloc((size_t)count * longest_side, longest_side);
    srand48(1);
    for (int i = 0; i < count; i++) {
        const int columns = 2 * pow(longest_side / 2.0, drand48()),
                  rows = 2 * pow(longest_side / 2.0, drand48());
        starpu_matrix_data_register(&handles[i], STARPU_MAIN_RAM,
                                    (uintptr_t)&memory[(size_t)i * longest_side * longest_side],
                                    columns, columns, rows, 1);
    }
    const double each_us = time_rounds(codelets, stride, handles, count, rounds);
    free(handles);
    free(memory);
    return each_us;
}

double run_codelets(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "codelets"};
    static struct starpu_codelet codelets[CODELETS];
    static char names[CODELETS][16];
    for (int i = 0; i < CODELETS; i++) {
        snprintf(names[i], sizeof names[i], "codelet %d", i);
        codelets[i] = hybrid_codelet(&model);
        codelets[i].name = names[i];
    }
    return time_matrices(codelets, 1, CODELETS, size, 2);
}

static uint32_t dimensions(struct starpu_task *task)
{
    return starpu_matrix_get_nx(task->handles[0]) << 16 | starpu_matrix_get_ny(task->handles[0]);
}

double run_blocks(double size)
{
    static struct starpu_perfmodel model = {
        .type = STARPU_HISTORY_BASED, .symbol = "blocks", .footprint = dimensions};
    struct starpu_codelet codelet = hybrid_codelet(&model);
    return time_matrices(&codelet, 0, size, 4, 512);
}

/* Each variable is added to and then read, so StarPU has to reduce it with tasks of its own. */
double run_reductions(double size)
{
    struct starpu_codelet clear = {.cpu_funcs = {nothing}, .nbuffers = 1, .modes = {STARPU_W}};
    struct starpu_codelet merge = {
        .cpu_funcs = {nothing}, .nbuffers = 2, .modes = {STARPU_RW | STARPU_COMMUTE, STARPU_R}};
    struct starpu_codelet add = {.cpu_funcs = {nothing}, .nbuffers = 1, .modes = {STARPU_REDUX}};
    struct starpu_codelet use = {.cpu_funcs = {nothing}, .nbuffers = 1, .modes = {STARPU_R}};
    const int count = size;
    starpu_data_handle_t *handles = calloc(count, sizeof(starpu_data_handle_t));
    int *values = calloc(count, sizeof *values);
    for (int i = 0; i < count; i++) {
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i],
                                      sizeof *values);
        starpu_data_set_reduction_methods(handles[i], &merge, &clear);
        STARPU_CHECK_RETURN_VALUE(starpu_task_insert(&add, STARPU_REDUX, handles[i], 0), "submit");
    }
    starpu_task_wait_for_all();
    const double each_us = time_rounds(&use, 0, handles, count, 1);
    free(handles);
    free(values);
    return each_us;
}

static void nap(void *length_us)
{
    if (length_us)
        usleep((uintptr_t)length_us);
}

static void nap_in_kernel(void *buffers[], void *length_us)
{
    (void)buffers;
    nap(length_us);
}

double run_hidden(double size)
{
    struct starpu_codelet codelet = {.cpu_funcs = {nap_in_kernel}};
    const int workers = starpu_cpu_worker_get_count();
    starpu_pause();
    const double start_us = starpu_timing_now();
    for (int i = -BRIEF_TASKS / 2; i < workers + BRIEF_TASKS / 2; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->callback_func = nap;
        *(size ? &task->callback_arg : &task->cl_arg) =
            (void *)(uintptr_t)(i >= 0 && i < workers ? LONG_US : 0);
        STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "submit");
    }
    starpu_resume();
    starpu_task_wait_for_all();
    return (starpu_timing_now() - start_us) / 1e3;
}
