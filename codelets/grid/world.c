#include "config.h"

#include "codelets/grid/world.h"

#include "codelets/grid/launcher.h"
#include "codelets/kit/message.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#ifdef INCR_HAVE_MPI
#include <starpu_mpi.h>
#endif

/* Far above the tags that a program would choose for its own messages. */
static const int64_t MEMORY_TAG = INT64_C(1) << 61;

static int own_rank, rank_count = 1;
static int64_t tags_taken;

#ifdef INCR_HAVE_MPI

static bool uses_mpi;

/* StarPU-MPI keeps a core for itself, and launchers often bind a rank to just one. */
static void keep_one_worker(struct starpu_conf *conf)
{
    cpu_set_t threads;
    if (conf->ncpus == -1 && sched_getaffinity(0, sizeof threads, &threads) == 0 &&
        CPU_COUNT(&threads) <= 2)
        conf->ncpus = 1;
}

static int start_starpu(struct starpu_conf *conf)
{
    int is_initialised = 0;
    MPI_Initialized(&is_initialised);
    uses_mpi = is_initialised || incr_launcher_rank();
    if (!uses_mpi)
        return starpu_init(conf);

    struct starpu_conf own_conf;
    starpu_conf_init(&own_conf);
    if (conf)
        own_conf = *conf;
    keep_one_worker(&own_conf);
    const int status = starpu_mpi_init_conf(NULL, NULL, !is_initialised, MPI_COMM_WORLD, &own_conf);
    if (status == 0) {
        own_rank = starpu_mpi_world_rank();
        rank_count = starpu_mpi_world_size();
    }
    if (status == 0 && rank_count == 1 && incr_launcher_rank() && incr_launcher_has_others()) {
        incr_kit_message(INCR_UNSEEN_RANKS);
        starpu_mpi_shutdown();
        return -ENOTCONN;
    }
    return status;
}

void incr_grid_shutdown(void)
{
    if (uses_mpi)
        starpu_mpi_shutdown();
    else
        starpu_shutdown();
}

void incr_world_post_send(starpu_data_handle_t handle, int rank, int64_t tag)
{
    const int status = starpu_mpi_isend_detached(handle, rank, tag, MPI_COMM_WORLD, NULL, NULL);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_mpi_isend_detached");
}

void incr_world_post_receive(starpu_data_handle_t handle, int rank, int64_t tag)
{
    const int status = starpu_mpi_irecv_detached(handle, rank, tag, MPI_COMM_WORLD, NULL, NULL);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_mpi_irecv_detached");
}

#else

static int start_starpu(struct starpu_conf *conf)
{
    const char *rank = incr_launcher_rank();
    if (!rank || strcmp(rank, "0") == 0)
        return starpu_init(conf);
    if (strcmp(rank, "1") == 0)
        incr_kit_message("this build has no MPI, so it runs as one process only");
    return -ENOSYS;
}

void incr_grid_shutdown(void)
{
    starpu_shutdown();
}

void incr_world_post_send(starpu_data_handle_t handle, int rank, int64_t tag)
{
    STARPU_ABORT_MSG("no rank %d for data %p, tag %lld", rank, (void *)handle, (long long)tag);
}

void incr_world_post_receive(starpu_data_handle_t handle, int rank, int64_t tag)
{
    incr_world_post_send(handle, rank, tag);
}

#endif

int incr_grid_init(struct starpu_conf *conf)
{
    /* StarPU's cleaner would copy tiles back from a device that is about to write them again. */
    setenv("STARPU_MINIMUM_CLEAN_BUFFERS", "0", 0);
    return start_starpu(conf);
}

int incr_grid_rank(void)
{
    return own_rank;
}

int incr_grid_rank_count(void)
{
    return rank_count;
}

int64_t incr_world_tags(int64_t count)
{
    tags_taken += count;
    return MEMORY_TAG + 1 + tags_taken - count;
}

static starpu_data_handle_t register_memory(const void *memory, size_t size_bytes)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)memory, size_bytes, 1);
    return handle;
}

/* Unregistering is what waits. starpu_mpi_send() would wait inside StarPU-MPI's only thread, and
 * so hold up the halos. */
void incr_world_send(const void *memory, size_t size_bytes, int rank)
{
    starpu_data_handle_t handle = register_memory(memory, size_bytes);
    incr_world_post_send(handle, rank, MEMORY_TAG);
    starpu_data_unregister(handle);
}

void incr_world_receive(void *memory, size_t size_bytes, int rank)
{
    starpu_data_handle_t handle = register_memory(memory, size_bytes);
    incr_world_post_receive(handle, rank, MEMORY_TAG);
    starpu_data_unregister(handle);
}

/* Collectives go up a binomial tree and down again. A rank heads the ranks from itself to
 * itself + span, and its children are itself + 1, 2, 4, ... below that. */
static int span_of(int rank)
{
    const int lowest_bit = rank & -rank;
    return rank > 0 && lowest_bit < rank_count - rank ? lowest_bit : rank_count - rank;
}

static int parent(void)
{
    return own_rank & (own_rank - 1);
}

static void spread(void *memory, size_t size_bytes)
{
    if (own_rank > 0)
        incr_world_receive(memory, size_bytes, parent());
    for (int gap = 1; gap < span_of(own_rank); gap *= 2)
        incr_world_send(memory, size_bytes, own_rank + gap);
}

void incr_world_share(void *items, size_t item_bytes)
{
    char *own = (char *)items + (size_t)own_rank * item_bytes;
    for (int gap = 1; gap < span_of(own_rank); gap *= 2)
        incr_world_receive(own + (size_t)gap * item_bytes,
                           (size_t)span_of(own_rank + gap) * item_bytes, own_rank + gap);
    if (own_rank > 0)
        incr_world_send(own, (size_t)span_of(own_rank) * item_bytes, parent());
    spread(items, (size_t)rank_count * item_bytes);
}

struct verdict {
    int status, rank;
};

static struct verdict first_failure(int status)
{
    struct verdict first = {status, own_rank}, other = {0};
    for (int gap = 1; gap < span_of(own_rank); gap *= 2) {
        incr_world_receive(&other, sizeof other, own_rank + gap);
        first = first.status ? first : other;
    }
    if (own_rank > 0)
        incr_world_send(&first, sizeof first, parent());
    spread(&first, sizeof first);
    return first;
}

int incr_world_status(int status)
{
    return first_failure(status).status;
}

int incr_world_agree(int status, const char *format, ...)
{
    const struct verdict first = first_failure(status);
    if (first.status && first.rank == own_rank) {
        char problem[2 * PATH_MAX];
        va_list values;
        va_start(values, format);
        vsnprintf(problem, sizeof problem, format, values);
        va_end(values);
        incr_kit_message("%s", problem);
    }
    return first.status;
}
