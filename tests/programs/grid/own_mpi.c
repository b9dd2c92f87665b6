/* A grid inside a program that makes its own MPI calls, on MPI_COMM_WORLD, while steps run.
 *
 * Usage: grid-mpi library|single|multiple [again]
 * The first word says who starts MPI, or at which thread level. With the second, it runs twice.
 *        grid-mpi groups|some
 * On three ranks: grids on overlapping communicators, or with rank 0 keeping out of StarPU. */
#include "apps/common/error.h"

#include <errno.h>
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

static struct incr_grid_spec plate(MPI_Comm comm)
{
    return (struct incr_grid_spec){"blur",
                                   {SIDE, SIDE},
                                   1,
                                   .periodic = {true, true},
                                   .cpu = blur,
                                   .tile = {12, 12},
                                   .communicator = MPI_Comm_c2f(comm)};
}

/* Steps a grid on each communicator that this rank is in, in turn. */
static void spread_heat(const MPI_Comm *comms, int count)
{
    struct incr_grid *grids[3] = {0};
    for (int i = 0; i < count; i++) {
        if (comms[i] == MPI_COMM_NULL)
            continue;
        const struct incr_grid_spec spec = plate(comms[i]);
        if (incr_grid_create(&spec, &grids[i]) || incr_grid_fill(grids[i], one_hot_cell, NULL))
            incr_fail("cannot make the grid");
    }
    for (int round = 0; round < 5 * count; round++)
        if (grids[round % count] && incr_grid_step(grids[round % count], 2) == 0)
            pass_round(comms[round % count], round);
    for (int i = 0, rank = 0; i < count; i++) {
        if (!grids[i])
            continue;
        const double heat = incr_grid_reduce(grids[i], INCR_GRID_SUM);
        MPI_Comm_rank(comms[i], &rank);
        if (rank == 0)
            printf("heat %.12g\n", heat);
        incr_grid_destroy(grids[i]);
    }
}

/* All ranks but one, in reverse order. */
static MPI_Comm without(int absent)
{
    int rank = 0;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank == absent ? MPI_UNDEFINED : 0, -rank, &comm);
    return comm;
}

static void expect_refusal(const struct incr_grid_spec *spec)
{
    struct incr_grid *grid = NULL;
    if (incr_grid_create(spec, &grid) != -EINVAL)
        incr_fail("a grid on the wrong ranks was accepted");
}

static void run_groups(void)
{
    if (incr_grid_init(NULL) != 0)
        incr_fail("cannot start");
    spread_heat((MPI_Comm[]){without(0), without(2), MPI_COMM_WORLD}, 3);
    struct incr_grid_spec spec = plate(MPI_COMM_WORLD);
    spec.size[0] += incr_grid_rank() == 1;
    expect_refusal(&spec);
    incr_grid_shutdown();
}

static void run_some(void)
{
    MPI_Comm some = without(0), all = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &all);
    if (some == MPI_COMM_NULL)
        return;
    if (incr_grid_init_on(MPI_Comm_c2f(some), NULL) != 0)
        incr_fail("cannot start");
    spread_heat(&some, 1);
    const struct incr_grid_spec spec = plate(all);
    expect_refusal(&spec);
    incr_grid_shutdown();
}

int main(int argc, char **argv)
{
    const bool owns_mpi = strcmp(argv[1], "library") != 0;
    if (owns_mpi)
        MPI_Init_thread(NULL, NULL,
                        strcmp(argv[1], "single") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                        &(int){0});
    if (strcmp(argv[1], "groups") == 0 || strcmp(argv[1], "some") == 0) {
        (argv[1][0] == 'g' ? run_groups : run_some)();
        return MPI_Finalize();
    }
    for (int run = 1; run < argc; run++) {
        const int status = incr_grid_init(NULL);
        if (status == 0)
            spread_heat((MPI_Comm[]){MPI_COMM_WORLD}, 1);
        else if (incr_grid_rank() == 0)
            printf("error: %s\n", strerror(-status));
        incr_grid_shutdown();
    }
    return owns_mpi ? MPI_Finalize() : 0;
}
