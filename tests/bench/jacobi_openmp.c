/* jacobi-openmp SIDE STEPS: the plain way to do incr-laplace's work on CPUs. It has the same vector
 * instructions and huge pages, and each thread first touches its own rows. Prints JSON. */
#include "apps/common/clock.h"
#include "apps/common/error.h"
#include "apps/common/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

static double *make_grid(size_t side)
{
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE_BYTES, side * side * sizeof(double)) != 0)
        incr_fail("out of memory");
    madvise(memory, side * side * sizeof(double), MADV_HUGEPAGE);
    double *cells = memory;
#pragma omp parallel for schedule(static)
    for (size_t y = 0; y < side; y++)
        for (size_t x = 0; x < side; x++)
            cells[y * side + x] = y == 0 ? 2 : 1;
    return cells;
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
sweep_row(const double *restrict above, double *restrict next, size_t side)
{
    const double *row = above + side, *below = row + side;
#pragma omp simd
    for (size_t x = 1; x < side - 1; x++)
        next[x] = 0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        incr_fail_usage("give the grid's side and the number of steps");
    const size_t side = incr_parse_count("SIDE", argv[1], 3, 1 << 20);
    const size_t steps = incr_parse_count("STEPS", argv[2], 1, 1 << 30);
    double *grids[] = {make_grid(side), make_grid(side)};

    const double start_s = incr_now_s();
    for (size_t step = 0; step < steps; step++) {
        const double *in = grids[step % 2];
        double *out = grids[1 - step % 2];
#pragma omp parallel for schedule(static)
        for (size_t y = 1; y < side - 1; y++)
            sweep_row(in + (y - 1) * side, out + y * side, side);
    }
    printf("{\"seconds\": %.6f, \"sample\": %.17g}\n", incr_now_s() - start_s,
           grids[steps % 2][side + side / 2]);
    free(grids[0]);
    free(grids[1]);
    return 0;
}
