/* Our sweep against LAPACK's dgtsv called in a loop, on one core, by CPU time.
 *
 * Usage: tridiag-lapack [SYSTEMS N]. Prints one line of JSON. */
#include "apps/common/error.h"
#include "apps/common/number.h"
#include "apps/common/random.h"
#include "codelets/kernels/tridiag/tridiag.h"

#include <lapacke.h>
#include <math.h>
#include <starpu_incremental.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    REPEATS = 7
};

static double cpu_time_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void generate(void *const arrays[], size_t values)
{
    for (size_t array = 0; array < INCR_SOLUTION; array++)
        for (size_t i = 0; i < values; i++)
            ((double *)arrays[array])[i] =
                (array == INCR_DIAGONAL ? 3 : -1) + 2 * incr_random_unit(array, i);
}

static double time_sweep_s(const struct incr_tridiag_shape *shape, void *const arrays[])
{
    const double start_s = cpu_time_s();
    if (incr_sweep_for(shape)->solve(shape, arrays) != 0)
        incr_fail("out of memory");
    return cpu_time_s() - start_s;
}

/* Works in place, so that it pays for no copy: the solutions replace the right sides. */
static double time_lapack_s(const struct incr_tridiag_shape *shape, void *const arrays[])
{
    double *lower = arrays[INCR_LOWER], *diagonal = arrays[INCR_DIAGONAL];
    double *upper = arrays[INCR_UPPER], *right = arrays[INCR_RIGHT];
    const lapack_int n = (lapack_int)shape->n;
    const double start_s = cpu_time_s();
    for (size_t at = 0; at < shape->count * shape->n; at += shape->n)
        if (LAPACKE_dgtsv_work(LAPACK_COL_MAJOR, n, 1, lower + at + 1, diagonal + at, upper + at,
                               right + at, n) != 0)
            incr_fail("dgtsv found a singular system");
    return cpu_time_s() - start_s;
}

static void require_agreement(const double *ours, const double *theirs, size_t values)
{
    for (size_t i = 0; i < values; i++)
        if (!(fabs(ours[i] - theirs[i]) < 1e-13))
            incr_fail("value %zu is %.17g, but dgtsv gives %.17g", i, ours[i], theirs[i]);
}

int main(int argc, char **argv)
{
    struct incr_tridiag_shape shape = {.count = 32768, .n = 256};
    if (argc == 3) {
        shape.count = incr_parse_count("SYSTEMS", argv[1], 1, 1 << 30);
        shape.n = incr_parse_count("N", argv[2], 1, 1 << 30);
    } else if (argc != 1) {
        incr_fail_usage("the arguments are [SYSTEMS N]");
    }
    const size_t values = shape.count * shape.n;
    void *arrays[INCR_TRIDIAG_ARRAYS];
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++) {
        arrays[i] = incr_pinned_alloc(values * sizeof(double)); /* as incr-tridiag does */
        if (!arrays[i])
            incr_fail("out of memory");
    }

    double sweep_s = INFINITY, lapack_s = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        generate(arrays, values);
        sweep_s = fmin(sweep_s, time_sweep_s(&shape, arrays));
        lapack_s = fmin(lapack_s, time_lapack_s(&shape, arrays));
        require_agreement(arrays[INCR_SOLUTION], arrays[INCR_RIGHT], values);
    }
    printf("{\"systems\": %zu, \"size\": %zu, \"sweep_ns_per_row\": %.2f, "
           "\"dgtsv_ns_per_row\": %.2f, \"speed_up\": %.2f}\n",
           (size_t)shape.count, (size_t)shape.n, 1e9 * sweep_s / (double)values,
           1e9 * lapack_s / (double)values, lapack_s / sweep_s);
    for (size_t i = 0; i < INCR_TRIDIAG_ARRAYS; i++)
        incr_pinned_free(arrays[i]);
    return EXIT_SUCCESS;
}
