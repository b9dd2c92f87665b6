/* Usage: sweep CONTENDER SECONDS ITEMS...
 *
 * Repeats y += x on each number of doubles for about SECONDS, and prints a line of JSON for each.
 *   direct, openmp   the function itself, or under `parallel for`, with no StarPU in the process
 *   gpu              its kernel, launched and waited for with StarPU paused; the arrays stay there
 *   loop, kept       a loop, without and with INCR_KEEP
 * The first fifth of the time is a warm-up. `us` is the mean of the runs in the best quarter of the
 * rest, and `all_us` that of them all. */
#include <starpu_incremental.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    PARTS = 5,
    GROUP = 128,
    LEAST_RUNS = 8
};

static const char *source = "__kernel void update(__global const double *x, __global double *y, "
                            "ulong n) { if (get_global_id(0) < n) "
                            "y[get_global_id(0)] += x[get_global_id(0)]; }";
static double *x, *y;
static size_t items;
static struct incr_loop *loop;

static double now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

__attribute__((noinline)) static void update(const struct incr_piece *piece)
{
    const double *from = piece->arrays[0];
    double *to = piece->arrays[1];
    for (size_t i = 0; i < piece->count; i++)
        to[i] += from[i];
}

static void run_directly(void)
{
    update(&(struct incr_piece){.count = items, .arrays = {x, y}});
}

static void run_with_openmp(void)
{
#pragma omp parallel for
    for (size_t i = 0; i < items; i++)
        y[i] += x[i];
}

static void run_loop(void)
{
    if (incr_loop_run(loop) != 0)
        exit(EXIT_FAILURE);
}

#ifdef STARPU_USE_OPENCL
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffers[2];

static void check(cl_int error)
{
    if (error)
        STARPU_OPENCL_REPORT_ERROR(error);
}

static void open_gpu(void)
{
    const int devid = starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0));
    cl_context context = NULL;
    starpu_opencl_get_context(devid, &context);
    starpu_opencl_get_queue(devid, &queue);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "update", NULL);
    clReleaseProgram(program);
    for (cl_uint i = 0; i < 2; i++) {
        buffers[i] =
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * sizeof *x, i ? y : x, NULL);
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }
    check(clSetKernelArg(kernel, 2, sizeof items, &items));
}

static void run_on_gpu(void)
{
    const size_t group = GROUP, all = (items + GROUP - 1) / GROUP * GROUP;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &all, &group, 0, NULL, NULL));
    check(clFinish(queue));
}

static void close_gpu(void)
{
    check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, items * sizeof *y, y, 0, NULL, NULL));
    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    clReleaseKernel(kernel);
}
#else
#define open_gpu abort
#define run_on_gpu abort
#define close_gpu abort
#endif

/* Returns the number of runs. */
static double time_runs(void (*run)(void), double seconds)
{
    double runs = 0, best_us = INFINITY, total_us = 0, timed_runs = 0;
    for (int part = 0; part < PARTS; part++) {
        const double began_us = now_us();
        double spent_us = 0;
        int count = 0;
        /* The clock is read after ever longer batches, so that it costs a brief run nothing. */
        while (spent_us < 1e6 * seconds / PARTS || count < LEAST_RUNS) {
            for (int left = 1 + count / LEAST_RUNS; left > 0; left--, count++)
                run();
            spent_us = now_us() - began_us;
        }
        runs += count;
        timed_runs += part > 0 ? count : 0;
        total_us += part > 0 ? spent_us : 0;
        best_us = part > 0 ? fmin(best_us, spent_us / count) : best_us;
    }
    printf("\"us\": %g, \"all_us\": %g", best_us, total_us / timed_runs);
    return runs;
}

static bool contend(const char *name, double seconds)
{
    const bool is_gpu = strcmp(name, "gpu") == 0, is_openmp = strcmp(name, "openmp") == 0;
    const unsigned keep = strcmp(name, "kept") == 0 ? INCR_KEEP : 0;
    x = incr_pinned_alloc(items * sizeof *x);
    y = incr_pinned_alloc(items * sizeof *y);
    if (!x || !y)
        return false;
#pragma omp parallel for if (is_openmp)
    for (size_t i = 0; i < items; i++) {
        x[i] = 1;
        y[i] = 0;
    }
    const struct incr_loop_spec spec = {"update",
                                        items,
                                        .cpu = update,
                                        .source = source,
                                        .arg = &items,
                                        .arg_size = sizeof items,
                                        .arrays = {{x, sizeof *x, INCR_READ | keep},
                                                   {y, sizeof *y, INCR_READ | INCR_WRITE | keep}}};
    if (is_gpu)
        open_gpu();
    else if (starpu_is_initialized() && incr_loop_create(&spec, &loop) != 0)
        return false;
    printf("{\"items\": %zu, \"policy\": \"%s\", ", items,
           loop ? starpu_sched_ctx_get_sched_policy(0)->policy_name : "");
    const double runs = time_runs(loop        ? run_loop
                                  : is_gpu    ? run_on_gpu
                                  : is_openmp ? run_with_openmp
                                              : run_directly,
                                  seconds);
    const struct incr_loop_stats stats = incr_loop_get_stats(loop);
    printf(", \"pieces\": %g, \"device_share\": %g}\n", (double)stats.pieces / runs,
           (double)stats.device_items / (double)items / runs);
    incr_loop_destroy(loop);
    if (is_gpu)
        close_gpu();
    bool is_right = true;
    for (size_t i = 0; i < items; i++)
        is_right &= y[i] == runs;
    incr_pinned_free(x);
    incr_pinned_free(y);
    return is_right;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const bool uses_starpu = strcmp(argv[1], "direct") != 0 && strcmp(argv[1], "openmp") != 0;
    const bool is_gpu = strcmp(argv[1], "gpu") == 0;
    if (uses_starpu && (starpu_init(NULL) != 0 || (is_gpu && !starpu_opencl_worker_get_count())))
        return 77;
    if (is_gpu)
        starpu_pause();
    bool is_right = true;
    for (int i = 3; is_right && i < argc; i++) {
        items = strtoul(argv[i], NULL, 10);
        is_right = contend(argv[1], strtod(argv[2], NULL));
    }
    if (is_gpu)
        starpu_resume();
    if (uses_starpu)
        starpu_shutdown();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
