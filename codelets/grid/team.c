#include "config.h"

#include "codelets/grid/team.h"

#include "codelets/kit/message.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#ifdef INCR_HAVE_MPI

#include "codelets/grid/world.h"

#include <starpu_mpi.h>

#define COMM(team) MPI_Comm_f2c((team)->communicator)

/* MPI's blocking calls spin, and the calling thread shares its core with a worker. So after a
 * moment it sleeps, each time for a small part of what it has waited. */
static void wait_for(MPI_Request *request)
{
    static const double SPIN_US = 50, SLEEP_SHARE = 1.0 / 16, MAX_SLEEP_US = 1000;
    const double start_us = starpu_timing_now();
    for (int is_done = 0; MPI_Test(request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        const double waited_us = starpu_timing_now() - start_us;
        if (waited_us > SPIN_US)
            usleep((useconds_t)STARPU_MIN(SLEEP_SHARE * waited_us, MAX_SLEEP_US));
    }
}

/* Makes a non-blocking call on the team's communicator, and waits. */
#define EXCHANGE(team, call, ...)                                                                  \
    do {                                                                                           \
        MPI_Request request = MPI_REQUEST_NULL;                                                    \
        if ((team)->count > 1) {                                                                   \
            call(__VA_ARGS__, COMM(team), &request);                                               \
            wait_for(&request);                                                                    \
        }                                                                                          \
    } while (0)

/* Halos go over the world's communicator, since StarPU-MPI can never let go of another. */
void incr_team_post_send(const struct incr_team *team, starpu_data_handle_t handle, int rank,
                         int64_t tag)
{
    const int status = starpu_mpi_isend_detached(handle, team->starpu_ranks[rank], tag,
                                                 incr_world()->comm, NULL, NULL);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_mpi_isend_detached");
}

void incr_team_post_receive(const struct incr_team *team, starpu_data_handle_t handle, int rank,
                            int64_t tag)
{
    const int status = starpu_mpi_irecv_detached(handle, team->starpu_ranks[rank], tag,
                                                 incr_world()->comm, NULL, NULL);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_mpi_irecv_detached");
}

static bool is_within(MPI_Comm comm, MPI_Comm outer)
{
    MPI_Group groups[3];
    int all_ranks = 0;
    MPI_Comm_group(comm, &groups[0]);
    MPI_Comm_group(outer, &groups[1]);
    MPI_Group_union(groups[0], groups[1], &groups[2]);
    MPI_Group_size(groups[2], &all_ranks);
    for (int i = 0; i < 3; i++)
        MPI_Group_free(&groups[i]);
    return all_ranks == incr_grid_rank_count();
}

/* Returns false if `communicator` is not one of the world's ranks. */
static bool join(struct incr_team *team, int communicator)
{
    const struct incr_world *world = incr_world();
    if (world->comm == MPI_COMM_NULL)
        return communicator == 0;
    MPI_Comm comm = communicator ? incr_find_comm(communicator) : world->comm;
    if (comm == MPI_COMM_NULL || !is_within(comm, world->comm))
        return false;
    team->machine = world->machine;
    team->machine_ranks = world->machine_ranks;
    MPI_Comm_rank(comm, &team->rank);
    MPI_Comm_size(comm, &team->count);
    if (team->count > 1) {
        MPI_Comm_dup(comm, &comm);
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
        team->communicator = MPI_Comm_c2f(comm);
    }
    return true;
}

static void leave(const struct incr_team *team)
{
    if (team->count > 1)
        MPI_Comm_free(&(MPI_Comm){COMM(team)});
}

#else /* every team has one rank, and nothing to exchange */

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define EXCHANGE(...)
#define join(team, communicator) ((communicator) == 0)
#define leave(team)

void incr_team_post_send(const struct incr_team *team, starpu_data_handle_t handle, int rank,
                         int64_t tag)
{
}

void incr_team_post_receive(const struct incr_team *team, starpu_data_handle_t handle, int rank,
                            int64_t tag)
{
}

#endif

int incr_team_create(struct incr_team *team, int communicator)
{
    *team = (struct incr_team){.count = 1, .machine_ranks = 1};
    if (!join(team, communicator))
        return incr_team_agree(team, -EINVAL,
                               "incr_grid_create: `communicator` must be MPI_Comm_c2f() of an "
                               "intracommunicator of ranks that incr_grid_init() started");
    team->starpu_ranks = calloc((size_t)team->count, sizeof *team->starpu_ranks);
    team->numbers = calloc((size_t)team->count, sizeof *team->numbers);
    const bool has_room = team->starpu_ranks && team->numbers;
    if (incr_team_agree(team, has_room ? 0 : -ENOMEM, "out of memory for a grid") || !has_room)
        return -ENOMEM;
    team->starpu_ranks[team->rank] = incr_grid_rank();
    incr_team_share(team, team->starpu_ranks, sizeof *team->starpu_ranks);
    return 0;
}

void incr_team_destroy(struct incr_team *team)
{
    leave(team);
    free(team->starpu_ranks);
    free(team->numbers);
}

void incr_team_send(const struct incr_team *team, const void *memory, size_t size_bytes, int rank)
{
    EXCHANGE(team, MPI_Isend, memory, (int)size_bytes, MPI_BYTE, rank, 0);
}

void incr_team_receive(const struct incr_team *team, void *memory, size_t size_bytes, int rank)
{
    EXCHANGE(team, MPI_Irecv, memory, (int)size_bytes, MPI_BYTE, rank, 0);
}

void incr_team_share(const struct incr_team *team, void *items, size_t item_bytes)
{
    EXCHANGE(team, MPI_Iallgather, MPI_IN_PLACE, 0, MPI_BYTE, items, (int)item_bytes, MPI_BYTE);
}

const double *incr_team_numbers(const struct incr_team *team, double own)
{
    team->numbers[team->rank] = own;
    incr_team_share(team, team->numbers, sizeof own);
    return team->numbers;
}

bool incr_team_is_alike(const struct incr_team *team, const void *memory, size_t size_bytes)
{
    const uint64_t hash = XXH3_64bits(memory, size_bytes);
    uint64_t bits[] = {hash, ~hash};
    EXCHANGE(team, MPI_Iallreduce, MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR);
    return bits[0] == ~bits[1];
}

void incr_team_spread(const struct incr_team *team, void *memory, size_t size_bytes)
{
    EXCHANGE(team, MPI_Ibcast, memory, (int)size_bytes, MPI_BYTE, 0);
}

void incr_team_add(const struct incr_team *team, void *words, size_t count)
{
    const size_t most = 1 << 20; /* MPI takes a buffer of the same size */
    for (size_t done = 0; done < count; done += most)
        EXCHANGE(team, MPI_Iallreduce, MPI_IN_PLACE, (uint64_t *)words + done,
                 (int)STARPU_MIN(count - done, most), MPI_UINT64_T, MPI_SUM);
}

int64_t incr_team_tags(const struct incr_team *team, int64_t count)
{
    /* Far above the tags that a program would choose for its own messages. */
    static int64_t next_tag = INT64_C(1) << 61;
    EXCHANGE(team, MPI_Iallreduce, MPI_IN_PLACE, &next_tag, 1, MPI_INT64_T, MPI_MAX);
    next_tag += count;
    return next_tag - count;
}

struct failure {
    int rank, status;
};

static struct failure first_failure(const struct incr_team *team, int status)
{
    struct failure first = {status ? team->rank : INT_MAX, status};
    EXCHANGE(team, MPI_Iallreduce, MPI_IN_PLACE, &first, 1, MPI_2INT, MPI_MINLOC);
    return first;
}

int incr_team_status(const struct incr_team *team, int status)
{
    return first_failure(team, status).status;
}

int incr_team_agree(const struct incr_team *team, int status, const char *format, ...)
{
    const struct failure first = first_failure(team, status);
    if (first.rank == team->rank) {
        char problem[2 * PATH_MAX];
        va_list values;
        va_start(values, format);
        vsnprintf(problem, sizeof problem, format, values);
        va_end(values);
        incr_kit_message("%s", problem);
    }
    return first.status;
}
