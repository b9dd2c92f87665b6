/* A tile on the rank that has it: its memory and its StarPU handles.
 *
 * All but constant fields exists twice. Step s reads the copy s % 2, its "parity", and writes the
 * other. */
#ifndef INCR_GRID_TILE_H
#define INCR_GRID_TILE_H

#include "codelets/grid/state.h"

enum {
    INCR_WORKER_WORDS = (STARPU_NMAXWORKERS + 31) / 32
};

/* What a tile exchanges with one neighbour. A box holds one field after another. */
struct incr_tile_link {
    int direction;
    struct incr_neighbour neighbour;
    struct incr_region edge, their_edge; /* of the same shape */
    struct incr_layout landing;          /* of their edge in this tile's halo */
    starpu_data_handle_t outbox[2];      /* the edge, packed */
    starpu_data_handle_t inbox[2];       /* theirs; NULL until the neighbour is remote */
    char *memory;                        /* for those four */
};

struct incr_tile {
    struct incr_grid *grid;
    size_t number;
    size_t cell_bytes;
    struct incr_region region, moving;
    struct incr_layout layout;
    starpu_data_handle_t cells[INCR_GRID_MAX_FIELDS][2]; /* one handle twice, if constant */
    char *memory;
    size_t memory_bytes;
    double clearing_us; /* that one thread took to fill it with zeros */

    /* The tile's tasks, which run one after another, keep these. */
    int worker;        /* of the last step, or -1 */
    unsigned nodes[2]; /* for each parity, the memory node that wrote it */
    uint32_t allowed_workers[INCR_WORKER_WORDS]; /* for the next step, a bit for each */

    size_t steps_ended; /* under the ledger's lock */
    int home;           /* the memory node that it is kept on; under the residence's lock */

    int link_count;
    struct incr_tile_link links[];
};

/* Makes tiles[number] for each number in a range where it is NULL, with all cells 0, ready for the
 * grid's next step. Returns false if memory ran out, which leaves some of them NULL. */
bool incr_tiles_create(struct incr_grid *grid, size_t first, size_t end);

/* Waits for whatever uses the tile. Accepts NULL. */
void incr_tile_destroy(struct incr_tile *tile);

/* The main memory that the largest tile takes, or a little more. */
double incr_tile_bytes(const struct incr_grid *grid);

/* What has to go along when a tile moves. */
double incr_tile_moved_bytes(const struct incr_grid *grid);

/* Brings a handle's cells to main memory. End the access with starpu_data_release(). */
void *incr_acquire_cells(starpu_data_handle_t handle, enum starpu_data_access_mode mode);

/* A region of a tile, as stencils and kernels see it. */
struct incr_grid_box incr_box_of(const struct incr_tile *tile, const struct incr_region *region);

/* Copy a region out of one copy of a field, and into it, when no step is pending. */
void incr_tile_read(const struct incr_tile *tile, int field, int parity,
                    const struct incr_region *region, struct incr_layout layout, void *cells);
void incr_tile_write(const struct incr_tile *tile, int field, int parity,
                     const struct incr_copy *copy, const void *cells);

/* Puts a field's edges in the outboxes, when no step has written its cells. */
void incr_tile_pack(struct incr_tile *tile, int field, int parity);

/* The copies of a field from a tile to a link's outbox, and from the halo's box to the tile. */
struct incr_copy incr_link_packing(const struct incr_tile *tile, const struct incr_tile_link *link,
                                   const struct incr_field *field);
struct incr_copy incr_link_unpacking(const struct incr_tile_link *link,
                                     const struct incr_field *field);

starpu_data_handle_t incr_tile_inbox(const struct incr_tile *tile, struct incr_tile_link *link,
                                     int parity);

const struct incr_tile_link *incr_tile_link(const struct incr_tile *tile, int direction);

#endif
