/* The ranks that hold one grid, and their messages. A team of one makes no MPI call. */
#ifndef INCR_GRID_TEAM_H
#define INCR_GRID_TEAM_H

#include <starpu_incremental_grid.h>

struct incr_team {
    int rank, count;
    int machine, machine_ranks; /* as in world.h */
    int communicator;           /* the team's own, as MPI_Comm_c2f() gives it */
    int *starpu_ranks;          /* each rank's number for StarPU-MPI */
    double *numbers;            /* room for one from each rank */
};

/* These return at once, and take their turn on the handle as a task would. */
typedef void incr_team_post(const struct incr_team *team, starpu_data_handle_t handle, int rank,
                            int64_t tag);
incr_team_post incr_team_post_send, incr_team_post_receive;

/* These return when the memory is free again, or filled. A message has under 2 GiB. */
void incr_team_send(const struct incr_team *team, const void *memory, size_t size_bytes, int rank);
void incr_team_receive(const struct incr_team *team, void *memory, size_t size_bytes, int rank);

/* Every rank calls the rest together. */

/* Of the ranks in the spec's `communicator`. Returns 0, or an error after a message. Destroy `team`
 * in either case. */
int incr_team_create(struct incr_team *team, int communicator);
void incr_team_destroy(struct incr_team *team);

/* `items` has one for each rank. Each rank fills in its own, and gets all the others. */
void incr_team_share(const struct incr_team *team, void *items, size_t item_bytes);

/* The same for one number from each. The list lasts until the next call. */
const double *incr_team_numbers(const struct incr_team *team, double own);

/* Whether all ranks have the same bytes. */
bool incr_team_is_alike(const struct incr_team *team, const void *memory, size_t size_bytes);

/* Copies rank 0's `memory` to the others. */
void incr_team_spread(const struct incr_team *team, void *memory, size_t size_bytes);

/* Replaces each 64-bit word by the sum of all the ranks', which wraps around. */
void incr_team_add(const struct incr_team *team, void *words, size_t count);

/* The first of `count` StarPU-MPI tags that none of the ranks uses yet. */
int64_t incr_team_tags(const struct incr_team *team, int64_t count);

/* Gives every rank the status of the first one that failed, or 0. */
int incr_team_status(const struct incr_team *team, int status);

/* The same, and that rank prints its problem. */
int incr_team_agree(const struct incr_team *team, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether any rank has a `mistake`, which the first prints in the name of `function`. */
static inline bool incr_team_refuses(const struct incr_team *team, const char *function,
                                     const char *mistake)
{
    return incr_team_agree(team, mistake != NULL, "%s: %s", function, mistake ? mistake : "") ||
           mistake;
}

#endif
