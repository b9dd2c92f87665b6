/* Starting and stopping StarPU, and MPI with it. */
#include "config.h"

#include "codelets/grid/launcher.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <sched.h>
#include <starpu_incremental_grid.h>
#include <string.h>

static int own_rank, rank_count = 1;
static int starts; /* that have not been shut down */

#ifdef INCR_HAVE_MPI

#include "codelets/grid/world.h"

#include <starpu_mpi.h>

static struct incr_world world = {.comm = MPI_COMM_NULL};
static bool owns_mpi;

const struct incr_world *incr_world(void)
{
    return &world;
}

MPI_Comm incr_find_comm(int communicator)
{
    MPI_Comm comm = MPI_Comm_f2c(communicator);
    int is_between_groups = 1;
    if (comm && comm != MPI_COMM_NULL)
        MPI_Comm_test_inter(comm, &is_between_groups);
    return is_between_groups ? MPI_COMM_NULL : comm;
}

static int refuse(int error, const char *cause)
{
    if (own_rank == 0)
        incr_kit_message("incr_grid_init: %s", cause);
    return -error;
}

/* StarPU-MPI's thread carries halos at any time, whatever MPI call another thread is in. */
static int check_mpi(void)
{
    int level = MPI_THREAD_SINGLE, all_ranks = 1;
    MPI_Query_thread(&level);
    MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
    if (all_ranks == 1 && incr_launcher_rank() && incr_launcher_has_others())
        return refuse(ENOTCONN, INCR_UNSEEN_RANKS);
    if (rank_count < all_ranks && (starpu_get_env_number("STARPU_FXT_TRACE") > 0 ||
                                   starpu_get_env_number("STARPU_DISPLAY_BINDINGS") > 0))
        return refuse(EINVAL,
                      "StarPU needs all of MPI_COMM_WORLD for a trace, or to show bindings");
    if (rank_count > 1 && level < MPI_THREAD_MULTIPLE)
        return refuse(ENOTSUP, owns_mpi ? "this MPI library lacks MPI_THREAD_MULTIPLE"
                                        : "MPI runs without MPI_THREAD_MULTIPLE: ask "
                                          "MPI_Init_thread() for it");
    return 0;
}

static void find_machine(void)
{
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(world.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &world.machine_ranks);
    MPI_Allreduce(&own_rank, &world.machine, 1, MPI_INT, MPI_MIN, machine);
    MPI_Comm_free(&machine);
}

/* StarPU-MPI keeps a core for itself, and launchers often bind a rank to just one. */
static void keep_one_worker(struct starpu_conf *conf)
{
    cpu_set_t threads;
    if (conf->ncpus == -1 && sched_getaffinity(0, sizeof threads, &threads) == 0 &&
        CPU_COUNT(&threads) <= 2)
        conf->ncpus = 1;
}

/* A rank that went on after another had failed would wait for it for ever. */
static int start_starpu_mpi(const struct starpu_conf *conf)
{
    struct starpu_conf own_conf;
    starpu_conf_init(&own_conf);
    if (conf)
        own_conf = *conf;
    keep_one_worker(&own_conf);
    const int own_status = starpu_mpi_init_conf(NULL, NULL, 0, world.comm, &own_conf);
    int status = own_status;
    MPI_Allreduce(&own_status, &status, 1, MPI_INT, MPI_MIN, world.comm);
    if (status != 0 && own_status == 0)
        starpu_mpi_shutdown();
    return status;
}

static void leave_mpi(void)
{
    MPI_Comm_free(&world.comm);
    if (owns_mpi)
        MPI_Finalize();
}

static int start(int communicator, struct starpu_conf *conf)
{
    int is_initialised = 0, is_finalised = 0;
    MPI_Initialized(&is_initialised);
    MPI_Finalized(&is_finalised);
    if (is_finalised)
        return refuse(ESHUTDOWN, "MPI was finalised, and cannot start again; to start grids more "
                                 "than once, call MPI_Init_thread() and MPI_Finalize() yourself");
    if (communicator && (!is_initialised || incr_find_comm(communicator) == MPI_COMM_NULL))
        return refuse(EINVAL, "`communicator` must be MPI_Comm_c2f() of an intracommunicator");
    if (!is_initialised && !incr_launcher_rank())
        return starpu_init(conf);
    owns_mpi = !is_initialised;
    if (owns_mpi)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_dup(communicator ? incr_find_comm(communicator) : MPI_COMM_WORLD, &world.comm);
    MPI_Comm_rank(world.comm, &own_rank);
    MPI_Comm_size(world.comm, &rank_count);
    find_machine();
    int status = check_mpi();
    if (status == 0)
        status = start_starpu_mpi(conf);
    if (status != 0)
        leave_mpi();
    return status;
}

static void stop(void)
{
    if (world.comm == MPI_COMM_NULL) {
        starpu_shutdown();
        return;
    }
    starpu_mpi_shutdown();
    leave_mpi();
}

#else

static int start(int communicator, struct starpu_conf *conf)
{
    const char *rank = incr_launcher_rank();
    if (!communicator && (!rank || strcmp(rank, "0") == 0))
        return starpu_init(conf);
    if (communicator || strcmp(rank, "1") == 0)
        incr_kit_message("this build has no MPI, so it runs as one process only");
    return -ENOSYS;
}

static void stop(void)
{
    starpu_shutdown();
}

#endif

int incr_grid_init_on(int communicator, struct starpu_conf *conf)
{
    /* StarPU's cleaner would copy tiles back from a device that is about to write them again. */
    setenv("STARPU_MINIMUM_CLEAN_BUFFERS", "0", 0);
    const int status = starts > 0 ? 0 : start(communicator, conf);
    starts += status == 0;
    return status;
}

int incr_grid_init(struct starpu_conf *conf)
{
    return incr_grid_init_on(0, conf);
}

void incr_grid_shutdown(void)
{
    if (starts > 0 && --starts == 0)
        stop();
}

int incr_grid_rank(void)
{
    return own_rank;
}

int incr_grid_rank_count(void)
{
    return rank_count;
}
