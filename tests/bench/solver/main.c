/* Usage: cg-contest ROWS CONTENDER...
 *
 * Solves the system of examples/cg once for each CONTENDER, and prints a line of JSON for each:
 *   loops    the example itself
 *   direct   its kernels, launched on the device with StarPU paused; ROWS must be a multiple of 128
 *   serial   plain C
 * `residual` is the norm of b - A x over that of b. `moved` has the bytes that OpenCL moved in each
 * iteration, and `shifted` the rows by which the devices' part changed from run to run. */
#include "tests/bench/solver/direct.h"
#include "tests/programs/moved.h"

#include <math.h>
#include <string.h>

static int watch_run(struct incr_loop *loop);
static void watch_destroy(struct incr_loop *loop);

#define incr_loop_run watch_run
#define incr_loop_destroy watch_destroy
#define main example_main
int main(int argc, char **argv);
#include "examples/cg/cg.c" /* NOLINT(bugprone-suspicious-include) */
#undef main
#undef incr_loop_destroy
#undef incr_loop_run

enum {
    MAX_ITERATIONS = 2000,
    GROUP = 128
};

static struct {
    int runs;
    double device_items, loop_seconds;
    double last_rows; /* on devices */
    double moved[MAX_ITERATIONS], shifted[MAX_ITERATIONS];
} watched;

static int watch_run(struct incr_loop *loop)
{
    const size_t before = incr_loop_get_stats(loop).device_items;
    const int status = incr_loop_run(loop);
    const double rows = (double)(incr_loop_get_stats(loop).device_items - before);
    if (watched.runs == STEPS * MAX_ITERATIONS) {
        fputs("cg-contest: the loops do not converge\n", stderr);
        exit(1);
    }
    watched.moved[watched.runs / STEPS] += take_moved_bytes();
    watched.shifted[watched.runs / STEPS] += fabs(rows - watched.last_rows);
    watched.last_rows = rows;
    watched.runs++;
    return status;
}

static void watch_destroy(struct incr_loop *loop)
{
    watched.device_items += (double)incr_loop_get_stats(loop).device_items;
    watched.loop_seconds += incr_loop_get_stats(loop).seconds;
    incr_loop_destroy(loop);
}

static double row_times(long row, const double *vector)
{
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * vector[columns[k]];
    return sum;
}

static double run_serially(const struct problem *problem, enum step step, const void *arg)
{
    const double *factor = arg;
    double sum = 0;
    for (long i = 0; i < (long)problem->rows; i++) {
        if (step == MULTIPLY) {
            q[i] = row_times(i, p);
            sum += p[i] * q[i];
        } else if (step == ADVANCE) {
            x[i] += *factor * p[i];
            r[i] -= *factor * q[i];
            sum += r[i] * r[i];
        } else {
            p[i] = r[i] + *factor * p[i];
        }
    }
    return sum;
}

static void do_nothing(const struct problem *problem)
{
    (void)problem;
}

static const struct backend serial_backend = {do_nothing, do_nothing, run_serially, do_nothing};

static int solve_with(const struct backend *backend, const struct problem *problem, double rr)
{
    backend->open(problem);
    int iterations = 0;
    for (const double goal = 1e-16 * rr; rr > goal && iterations < MAX_ITERATIONS; iterations++) {
        const double old_rr = rr, alpha = rr / backend->run(problem, MULTIPLY, &band);
        rr = backend->run(problem, ADVANCE, &alpha);
        backend->run(problem, TURN, &(double){rr / old_rr});
    }
    backend->close(problem);
    return iterations;
}

/* NULL if there is none. */
static const struct backend *device_backend(void)
{
#ifdef STARPU_USE_CUDA
    if (starpu_cuda_worker_get_count() > 0)
        return &cuda_backend;
#endif
#ifdef STARPU_USE_OPENCL
    if (starpu_opencl_worker_get_count() > 0)
        return &opencl_backend;
#endif
    return NULL;
}

static void print_iterations(const char *name, const double *figures)
{
    printf(", \"%s\": [", name);
    for (int i = 0; i < watched.runs / STEPS; i++)
        printf("%s%.12g", i ? ", " : "", figures[i]);
    putchar(']');
}

static void print_result(const char *name, double seconds, int iterations, const double *b,
                         double bb)
{
    double rr = 0, sum = 0;
    for (long i = 0; i < n; i++) {
        rr += pow(b[i] - row_times(i, x), 2);
        sum += x[i];
    }
    printf("{\"contender\": \"%s\", \"policy\": \"%s\", \"device\": \"%s\", \"seconds\": %g, "
           "\"loop_seconds\": %g, \"iterations\": %d, \"residual\": %g, \"mean\": %.12g, "
           "\"device_share\": %.12g",
           name, starpu_sched_ctx_get_sched_policy(0)->policy_name,
           starpu_cuda_worker_get_count() > 0 ? "CUDA"
           : device_backend()                 ? "OpenCL"
                                              : "none",
           seconds, watched.loop_seconds, iterations, sqrt(rr / bb), sum / (double)n,
           watched.device_items / (double)n / fmax(watched.runs, 1));
    print_iterations("moved", watched.moved);
    print_iterations("shifted", watched.shifted);
    puts("}");
    fflush(stdout);
}

static bool contend(const char *name, const struct problem *problem, const double *b, double bb)
{
    const bool is_loops = strcmp(name, "loops") == 0;
    const struct backend *backend = strcmp(name, "serial") == 0 ? &serial_backend
                                    : strcmp(name, "direct") == 0 && n % GROUP == 0
                                        ? device_backend()
                                        : NULL;
    if (!backend && !is_loops)
        return false;
    memset(&watched, 0, sizeof watched);
    memset(x, 0, problem->bytes[X]);
    memcpy(r, b, problem->bytes[R]);
    memcpy(p, b, problem->bytes[P]);
    if (backend) {
        starpu_pause();
        backend->prepare(problem);
    }
    const double began_us = starpu_timing_now();
    const int iterations = backend ? solve_with(backend, problem, bb) : solve(bb);
    print_result(name, (starpu_timing_now() - began_us) / 1e6, iterations, b, bb);
    if (backend)
        starpu_resume();
    return true;
}

int main(int argc, char **argv)
{
    n = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (n < 1 || starpu_init(NULL) != 0 || !allocate())
        return 2;
    const double bb = assemble();
    const size_t bytes = (size_t)n * sizeof *x, entries = (size_t)starts[n];
    const struct problem problem = {(size_t)n,
                                    band,
                                    source,
                                    {starts, columns, values, p, q, x, r},
                                    {((size_t)n + 1) * sizeof *starts, entries * sizeof *columns,
                                     entries * sizeof *values, bytes, bytes, bytes, bytes}};
    double *b = malloc(bytes);
    int status = b ? 0 : 1;
    if (b)
        memcpy(b, r, bytes);
    for (int i = 2; status == 0 && i < argc; i++) {
        status = contend(argv[i], &problem, b, bb) ? 0 : 2;
        if (status != 0)
            fprintf(stderr, "cg-contest: '%s' cannot run here\n", argv[i]);
    }
    free(b);
    starpu_shutdown();
    return status;
}
