/* A grid inside a program that makes its own MPI calls, on MPI_COMM_WORLD, while steps run.
 *
 * Usage: grid-mpi library|single|multiple [again]
 * The first word says who starts MPI, or at which thread level. With the second, it runs twice. */
#include "apps/common/error.h"

#include <mpi.h>
#include <starpu_incremental_grid.h>
#include <stdio.h>
#include <string.h>

enum {
    SIDE = 24,
    STARPU_ENVELOPE_TAG = 42
};

/* The mean of nine cells, so heat is kept only if the halo has its corners. */
static void blur(const void *in, void *out, const struct incr_grid_box *box, const void *arg)
{
    (void)arg;
    for (int64_t y = 0; y < box->count[1]; y++)
        for (int64_t x = 0, i = box->start + y * box->stride[1]; x < box->count[0]; x++, i++) {
            double sum = 0;
            for (int64_t near = 0; near < 9; near++)
                sum += ((const double *)in)[i + near % 3 - 1 + (near / 3 - 1) * box->stride[1]];
            ((double *)out)[i] = sum / 9;
        }
}

static void one_hot_cell(void *cells, size_t first, size_t count, void *context)
{
    (void)context;
    for (size_t i = 0; i < count * SIDE; i++)
        ((double *)cells)[i] = first == 0 && i == 0 ? 1000 : 0;
}

/* With the tag that StarPU-MPI uses, and a receive that would take any of its messages. */
static void pass_round(MPI_Comm comm, int token)
{
    int rank = 0, count = 1, received = -1;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &count);
    MPI_Sendrecv(&token, 1, MPI_INT, (rank + 1) % count, STARPU_ENVELOPE_TAG, &received, 1, MPI_INT,
                 MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    if (received != token)
        incr_fail("the program's own message was %d, not %d", received, token);
}

static void spread_heat(void)
{
    const struct incr_grid_spec spec = {"blur",      {SIDE, SIDE},    1, .periodic = {true, true},
                                        .cpu = blur, .tile = {12, 12}};
    struct incr_grid *grid = NULL;
    if (incr_grid_create(&spec, &grid) != 0 || incr_grid_fill(grid, one_hot_cell, NULL) != 0)
        incr_fail("cannot make the grid");
    for (int round = 0; round < 5; round++) {
        incr_grid_step(grid, 2);
        pass_round(MPI_COMM_WORLD, round);
    }
    const double heat = incr_grid_reduce(grid, INCR_GRID_SUM);
    if (incr_grid_rank() == 0)
        printf("heat %.12g\n", heat);
    incr_grid_destroy(grid);
}

int main(int argc, char **argv)
{
    const bool owns_mpi = strcmp(argv[1], "library") != 0;
    if (owns_mpi)
        MPI_Init_thread(NULL, NULL,
                        strcmp(argv[1], "single") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                        &(int){0});
    for (int run = 1; run < argc; run++) {
        const int status = incr_grid_init(NULL);
        if (status == 0)
            spread_heat();
        else if (incr_grid_rank() == 0)
            printf("error: %s\n", strerror(-status));
        incr_grid_shutdown();
    }
    return owns_mpi ? MPI_Finalize() : 0;
}
