/* Four kinds of tiled work on floats in starpu_malloc memory. */
#include "tests/bench/plain/work.h"

#include <math.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdlib.h>

#if defined __x86_64__ && defined __GLIBC__
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORISED
#endif

enum {
    TILE_FLOATS = 1 << 20,
    ROW_FLOATS = 4096,
    LANES = 128
};

static const char source[] = {
#include "tests/bench/plain/tiles.cl.inc"
};

struct work {
    const char *name; /* of the kernel too */
    void (*compute)(float *values, size_t count, int row, int rows);
    size_t tile_floats;
    int tiles, passes;
    struct starpu_perfmodel *model;
};

/* Those of the run in progress. */
static struct work work;
static cl_kernel kernels[STARPU_MAXOPENCLDEVS];

VECTORISED static void light(float *values, size_t count, int row, int rows)
{
    (void)row, (void)rows;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = 0.5F * values[i] + 1;
}

VECTORISED static void heavy(float *values, size_t count, int row, int rows)
{
    (void)row, (void)rows;
    for (float *block = values; block < values + count; block += LANES)
        for (int step = 0; step < 24; step++)
#pragma omp simd
            for (int i = 0; i < LANES; i++)
                block[i] = (block[i] + 2) / (block[i] + 1);
}

static void mandelbrot(float *values, size_t count, int row, int rows)
{
    for (size_t i = 0; i < count; i++) {
        const float re = -2 + 3.0F * i / count, im = -1.2F + 2.4F * row / rows;
        float x = 0, y = 0;
        int steps = 0;
        for (; steps < 2000 && x * x + y * y <= 4; steps++) {
            const float next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
        }
        values[i] = steps;
    }
}

static void on_cpu(void *buffers[], void *row)
{
    work.compute((float *)STARPU_VECTOR_GET_PTR(buffers[0]), work.tile_floats, (intptr_t)row,
                 work.tiles);
}

static void on_opencl(void *buffers[], void *argument)
{
    const int device = starpu_worker_get_devid(starpu_worker_get_id());
    const cl_int row = (intptr_t)argument;
    cl_mem values = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]);
    cl_command_queue queue;
    starpu_opencl_get_queue(device, &queue);
    clSetKernelArg(kernels[device], 0, sizeof(cl_mem), &values);
    clSetKernelArg(kernels[device], 1, sizeof row, &row);
    clSetKernelArg(kernels[device], 2, sizeof work.tiles, &work.tiles);
    const cl_int error = clEnqueueNDRangeKernel(queue, kernels[device], 1, NULL, &work.tile_floats,
                                                NULL, 0, NULL, NULL);
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}

static void each_kernel(struct starpu_opencl_program *program)
{
    for (unsigned i = 0; i < starpu_opencl_worker_get_count(); i++) {
        const int device =
            starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, i));
        cl_command_queue queue;
        if (program)
            starpu_opencl_load_kernel(&kernels[device], &queue, program, work.name, device);
        else
            starpu_opencl_release_kernel(kernels[device]);
    }
}

/* The memory outlives StarPU's restarts, since touching gigabytes takes longer than a run. */
static float *memory_for(size_t floats)
{
    static float *memory;
    static size_t held;
    if (floats > held) { /* the largest workload comes first, so little is left behind */
        STARPU_CHECK_RETURN_VALUE(starpu_malloc((void **)&memory, floats * sizeof *memory),
                                  "malloc");
        for (held = 0; held < floats; held++)
            memory[held] = 1;
    }
    return memory;
}

/* Checks each tile's last value, which started at 0. In the picture that pixel escapes at once. */
static bool results_are_right(const float *values)
{
    float expected[LANES] = {0};
    for (int pass = 0; pass < work.passes; pass++)
        work.compute(expected, LANES, 0, 1);
    const float tolerance = work.compute == mandelbrot ? 1 : 1e-4F;
    for (int tile = 1; tile <= work.tiles; tile++)
        if (!(fabsf(values[tile * work.tile_floats - 1] - expected[LANES - 1]) <= tolerance))
            return false;
    return true;
}

static double run(struct work chosen)
{
    work = chosen;
    struct starpu_codelet codelet = {.cpu_funcs = {on_cpu},
                                     .opencl_funcs = {on_opencl},
                                     .opencl_flags = {STARPU_OPENCL_ASYNC},
                                     .nbuffers = 1,
                                     .modes = {work.compute == mandelbrot ? STARPU_W : STARPU_RW},
                                     .model = work.model};
    struct starpu_opencl_program program;
    STARPU_CHECK_RETURN_VALUE(starpu_opencl_load_opencl_from_string(source, &program, NULL),
                              "build");
    each_kernel(&program);
    float *values = memory_for(work.tiles * work.tile_floats);
    starpu_data_handle_t *handles = calloc(work.tiles, sizeof(starpu_data_handle_t));
    for (int tile = 0; tile < work.tiles; tile++) {
        float *first = values + tile * work.tile_floats;
        first[work.tile_floats - 1] = 0;
        starpu_vector_data_register(&handles[tile], STARPU_MAIN_RAM, (uintptr_t)first,
                                    work.tile_floats, sizeof *first);
    }

    const bool wont_use = starpu_get_env_number("WONT_USE") == 1;
    const double start_us = starpu_timing_now();
    for (intptr_t i = 0; i < work.tiles * work.passes; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = handles[i % work.tiles];
        task->cl_arg = (void *)(i % work.tiles);
        STARPU_CHECK_RETURN_VALUE(starpu_task_submit(task), "submit");
        if (wont_use && i >= work.tiles * (work.passes - 1))
            starpu_data_wont_use(handles[i % work.tiles]);
    }
    starpu_task_wait_for_all();
    for (int tile = 0; tile < work.tiles; tile++)
        starpu_data_unregister(handles[tile]);
    const double time_ms = (starpu_timing_now() - start_us) / 1e3;

    free(handles);
    each_kernel(NULL);
    starpu_opencl_unload_opencl(&program);
    return results_are_right(values) ? time_ms : NAN;
}

double run_mandelbrot(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "mandelbrot"};
    return run((struct work){"mandelbrot", mandelbrot, ROW_FLOATS, ceil(4096 * size), 1, &model});
}

double run_light_pass(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "light"};
    return run((struct work){"light", light, TILE_FLOATS, ceil(512 * size), 1, &model});
}

double run_heavy_pass(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "heavy"};
    return run((struct work){"heavy", heavy, TILE_FLOATS, ceil(512 * size), 1, &model});
}

double run_heavy_passes(double size)
{
    static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "passes"};
    return run((struct work){"heavy", heavy, TILE_FLOATS, ceil(128 * size), 10, &model});
}
