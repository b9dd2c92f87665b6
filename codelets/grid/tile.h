/* A tile on the rank that has it: its memory and its StarPU handles.
 *
 * Everything exists twice. Step s reads the copy s % 2, its "parity", and writes the other. */
#ifndef INCR_GRID_TILE_H
#define INCR_GRID_TILE_H

#include "codelets/grid/geometry.h"

#include <starpu_incremental_grid.h>

enum {
    INCR_WORKER_WORDS = (STARPU_NMAXWORKERS + 31) / 32
};

/* The memory node that a tile is on or, once settled, is kept on. */
struct incr_lodging {
    int node;
    bool is_settled;
};

/* What a tile exchanges with one neighbour. */
struct incr_link {
    int direction;
    size_t neighbour;
    struct incr_region edge, halo;  /* of the same shape */
    starpu_data_handle_t outbox[2]; /* the edge, packed */
    starpu_data_handle_t inbox[2];  /* the halo, packed; NULL until the neighbour is remote */
    char *memory;                   /* for those four */
};

struct incr_tile {
    struct incr_grid *grid;
    size_t number;
    size_t cell_bytes;
    struct incr_region region, moving;
    struct incr_layout layout;
    starpu_data_handle_t cells[2];
    char *memory;
    size_t memory_bytes;

    /* The tile's tasks, which run one after another, keep these. */
    size_t steps_begun;
    int worker;        /* of the last step, or -1 */
    unsigned nodes[2]; /* for each parity, the memory node that wrote it */
    uint32_t allowed_workers[INCR_WORKER_WORDS]; /* for the next step, a bit for each */

    size_t steps_ended;          /* under the ledger's lock */
    struct incr_lodging lodging; /* under the residence's */

    int link_count;
    struct incr_link links[];
};

/* Makes tiles[number] for each number in a range where it is NULL, with all cells 0, ready for step
 * `step`. Returns false if memory ran out, which leaves some of them NULL. */
bool incr_tiles_create(struct incr_grid *grid, size_t first, size_t end, size_t step);

/* Waits for whatever uses the tile. Accepts NULL. */
void incr_tile_destroy(struct incr_tile *tile);

static inline size_t incr_tile_bytes(const struct incr_tile *tile)
{
    return (size_t)tile->layout.length * tile->cell_bytes;
}

/* Brings the cells to main memory. End the access with starpu_data_release(). */
void *incr_tile_acquire(const struct incr_tile *tile, int parity,
                        enum starpu_data_access_mode mode);

/* Fills the outboxes from cells that no step has written. */
void incr_tile_pack(struct incr_tile *tile, int parity);

starpu_data_handle_t incr_tile_inbox(const struct incr_tile *tile, struct incr_link *link,
                                     int parity);

const struct incr_link *incr_tile_link(const struct incr_tile *tile, int direction);

#endif
