/* The calling thread's way to the cells of its own tiles, while no step is pending. */
#ifndef INCR_GRID_CELLS_H
#define INCR_GRID_CELLS_H

#include "codelets/grid/tile.h"

enum {
    /* So many bytes stay in the processor's cache between a tile and a file or the user's function.
     */
    INCR_PART_BYTES = 4 << 20
};

/* Starts to bring one copy of a field to main memory. Without this, each tile would leave its
 * device only when it is read. */
void incr_cells_send_home(const struct incr_grid *grid, int field, int parity);

/* Handles some whole rows of one tile, packed in `cells`. */
typedef void incr_part_handler(void *cells, const struct incr_region *part, void *context);

/* Passes all of this rank's cells of one copy of a field: to the handler with STARPU_R, and from it
 * with STARPU_W. Returns false if memory ran out. */
bool incr_cells_pass(const struct incr_grid *grid, int field, int parity,
                     enum starpu_data_access_mode mode, incr_part_handler *handle, void *context);

/* Every rank calls the rest together. */

/* Waits for the steps. Returns a failed step's error, after a message, or 0. */
int incr_cells_await(struct incr_grid *grid);

/* After a field's present cells were written, hands its edges on. Returns 0 or -ENOMEM. */
int incr_cells_publish(const struct incr_grid *grid, int field);

/* As malloc(), but NULL on every rank, after a message, if it is on one. */
void *incr_cells_allocate(const struct incr_grid *grid, size_t size_bytes);

#endif
