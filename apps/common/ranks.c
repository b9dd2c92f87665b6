#include "config.h"

#include "apps/common/ranks.h"

#include "apps/common/error.h"
#include "apps/common/output.h"
#include "apps/common/runtime.h"
#include "codelets/grid/launcher.h"

#include <starpu_incremental_grid.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static int own_rank, rank_count = 1;

int incr_rank(void)
{
    return own_rank;
}

int incr_rank_count(void)
{
    return rank_count;
}

void incr_ranks_require_file(const char *path)
{
    struct stat status;
    if (rank_count > 1 &&
        (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))))
        incr_fail("each rank reads its own part of '%s', so it must be a file, not a pipe", path);
}

/* srun without --mpi sets none of an MPI launcher's variables. */
static void refuse_plain_copies(void)
{
    if (!incr_launcher_rank() && incr_launcher_has_others())
        incr_fail(INCR_UNSEEN_RANKS "; to run separate copies, unset SLURM_STEP_NUM_TASKS");
}

#ifdef INCR_HAVE_MPI

#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    PROCEED = -1, /* in place of an exit status */
    LISTEN_PERIOD_US = 20000,
    /* A failed rank waits this long for rank 0 to end the job, and then speaks for itself. */
    PATIENCE_S = 10,
    /* MPI counts in an int. */
    MAX_PIECE = 1 << 27
};

static MPI_Comm comm; /* our own, beside the one that StarPU-MPI uses */
static bool has_mpi, has_proceeded;
static pthread_t listener;
static atomic_bool is_stopping;

/* The first failure is told, and any other waits here for the end. */
static _Noreturn void end_all(int status, int failed_rank, const char *message)
{
    static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first);
    incr_output_discard_all();
    incr_route_messages(NULL, false);
    if (failed_rank == 0)
        incr_warn("%s", message);
    else
        incr_warn("rank %d: %s", failed_rank, message);
    MPI_Abort(MPI_COMM_WORLD, status);
    _Exit(status);
}

static void report_failure(int status, const char *message)
{
    if (own_rank > 0) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(message, (int)strlen(message) + 1, MPI_CHAR, 0, status, comm, &request);
        for (int waited_us = 0; waited_us < PATIENCE_S * 1000000; waited_us += LISTEN_PERIOD_US) {
            MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE);
            usleep(LISTEN_PERIOD_US);
        }
    }
    end_all(status, own_rank, message);
}

/* On rank 0. It polls, since a blocking receive would spin on a worker's core. */
static void *listen_for_failures(void *unused)
{
    while (!is_stopping) {
        int has_arrived = 0;
        MPI_Status sender;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &has_arrived, &sender);
        if (has_arrived) {
            char message[INCR_MESSAGE_BYTES];
            MPI_Recv(message, sizeof message, MPI_CHAR, sender.MPI_SOURCE, sender.MPI_TAG, comm,
                     MPI_STATUS_IGNORE);
            end_all(sender.MPI_TAG, sender.MPI_SOURCE, message);
        }
        usleep(LISTEN_PERIOD_US);
    }
    return unused;
}

static void dismiss_the_others(int status, void *unused)
{
    (void)unused;
    if (has_proceeded)
        return;
    MPI_Bcast(&status, 1, MPI_INT, 0, comm);
    MPI_Finalize();
}

static void wait_for_rank_0(void)
{
    int status = PROCEED;
    MPI_Bcast(&status, 1, MPI_INT, 0, comm);
    if (status == PROCEED)
        return;
    MPI_Finalize();
    exit(EXIT_SUCCESS); /* a launcher that saw a failure here would kill rank 0 as it speaks */
}

void incr_ranks_start(void)
{
    incr_runtime_use(incr_grid_init, incr_grid_shutdown);
    refuse_plain_copies();
    has_mpi = incr_launcher_rank();
    if (!has_mpi)
        return;
    int level = MPI_THREAD_SINGLE;
    incr_output_catch_signals();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &own_rank);
    MPI_Comm_size(comm, &rank_count);
    if (rank_count == 1 && incr_launcher_has_others()) {
        MPI_Finalize();
        incr_fail(INCR_UNSEEN_RANKS);
    }
    incr_route_messages(report_failure, own_rank > 0);
    if (own_rank > 0)
        wait_for_rank_0();
    else if (level < MPI_THREAD_MULTIPLE)
        incr_fail("this MPI library lacks MPI_THREAD_MULTIPLE");
    else
        on_exit(dismiss_the_others, NULL);
}

void incr_ranks_proceed(void)
{
    has_proceeded = true;
    if (!has_mpi || own_rank > 0)
        return;
    if (pthread_create(&listener, NULL, listen_for_failures, NULL) != 0)
        incr_fail("cannot start a thread");
    MPI_Bcast(&(int){PROCEED}, 1, MPI_INT, 0, comm);
}

void incr_ranks_stop(void)
{
    if (!has_mpi)
        return;
    MPI_Barrier(comm);
    is_stopping = true;
    if (own_rank == 0)
        pthread_join(listener, NULL);
    incr_route_messages(NULL, own_rank > 0);
    MPI_Comm_free(&comm);
    MPI_Finalize();
}

static int piece_of(size_t left)
{
    return left < MAX_PIECE ? (int)left : MAX_PIECE;
}

void incr_ranks_merge(double *values, size_t count, enum incr_merge merge)
{
    MPI_Op operations[] = {
        [INCR_MERGE_SUM] = MPI_SUM, [INCR_MERGE_MIN] = MPI_MIN, [INCR_MERGE_MAX] = MPI_MAX};
    for (size_t done = 0; rank_count > 1 && done < count; done += MAX_PIECE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece_of(count - done), MPI_DOUBLE,
                      operations[merge], comm);
}

void incr_ranks_sum_integers(int64_t *values, size_t count)
{
    for (size_t done = 0; rank_count > 1 && done < count; done += MAX_PIECE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece_of(count - done), MPI_INT64_T, MPI_SUM,
                      comm);
}

void incr_ranks_spread(void *memory, size_t size_bytes, int source)
{
    for (size_t done = 0; rank_count > 1 && done < size_bytes; done += MAX_PIECE)
        MPI_Bcast((char *)memory + done, piece_of(size_bytes - done), MPI_BYTE, source, comm);
}

#else /* one rank, which has nothing to exchange */

void incr_ranks_start(void)
{
    const char *rank = incr_launcher_rank();
    incr_runtime_use(incr_grid_init, incr_grid_shutdown);
    refuse_plain_copies();
    if (rank && strcmp(rank, "1") == 0)
        incr_fail("this build has no MPI, so it runs as one process only");
    if (rank && strcmp(rank, "0") != 0)
        exit(EXIT_SUCCESS);
}

void incr_ranks_proceed(void)
{
}

void incr_ranks_stop(void)
{
}

void incr_ranks_merge(double *values, size_t count, enum incr_merge merge)
{
    (void)values, (void)count, (void)merge;
}

void incr_ranks_sum_integers(int64_t *values, size_t count)
{
    (void)values, (void)count;
}

void incr_ranks_spread(void *memory, size_t size_bytes, int source)
{
    (void)memory, (void)size_bytes, (void)source;
}

#endif
