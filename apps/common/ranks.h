/* An application as several MPI ranks. Without a launcher it is rank 0 of 1, and MPI never starts.
 *
 *     incr_ranks_start();
 *     ...parse the command line...
 *     incr_ranks_proceed();
 *     ...incr_runtime_start(), the work, incr_runtime_stop()...
 *     incr_ranks_stop();
 *
 * Only rank 0 prints warnings. incr_fail() on any rank ends them all, with one message. */
#ifndef INCR_COMMON_RANKS_H
#define INCR_COMMON_RANKS_H

#include <stddef.h>
#include <stdint.h>

/* Between these two, rank 0 runs alone. If it exits, as after --help, so do the others. */
void incr_ranks_start(void);
void incr_ranks_proceed(void);

void incr_ranks_stop(void);

int incr_rank(void);
int incr_rank_count(void);

/* Fails if several ranks cannot each read `path`, as with a pipe. */
void incr_ranks_require_file(const char *path);

/* Every rank calls the rest together. */

enum incr_merge {
    INCR_MERGE_SUM,
    INCR_MERGE_MIN,
    INCR_MERGE_MAX
};

/* Replaces each value by the sum, least or greatest of all the ranks' values. */
void incr_ranks_merge(double *values, size_t count, enum incr_merge merge);
void incr_ranks_sum_integers(int64_t *values, size_t count);

/* Copies `memory` from rank `source` to all the others. */
void incr_ranks_spread(void *memory, size_t size_bytes, int source);

#endif
