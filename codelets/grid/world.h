/* Messages between ranks, all through StarPU-MPI. With one rank, nothing here needs MPI. */
#ifndef INCR_GRID_WORLD_H
#define INCR_GRID_WORLD_H

#include <starpu_incremental_grid.h>

/* The first of `count` tags that nothing else uses. Ranks that ask alike get the same. */
int64_t incr_world_tags(int64_t count);

/* These return at once, and take their turn on the handle as a task would. */
void incr_world_post_send(starpu_data_handle_t handle, int rank, int64_t tag);
void incr_world_post_receive(starpu_data_handle_t handle, int rank, int64_t tag);

/* These return when the memory is free again, or filled. */
void incr_world_send(const void *memory, size_t size_bytes, int rank);
void incr_world_receive(void *memory, size_t size_bytes, int rank);

/* `items` has one for each rank. Each rank fills in its own, and gets all the others. */
void incr_world_share(void *items, size_t item_bytes);

/* Gives every rank the status of the first one that failed, or 0. */
int incr_world_status(int status);

/* The same, and that rank prints its problem. */
int incr_world_agree(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
