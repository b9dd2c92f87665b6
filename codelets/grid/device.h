/* What the grid's codelets share: their making, and their kernels' launches. */
#ifndef INCR_GRID_DEVICE_H
#define INCR_GRID_DEVICE_H

#include "codelets/grid/tile.h"

/* As incr_codelet_create(), for tasks with any number of buffers. The source, if there is one, gets
 * prelude.cl and then `helpers` before it. */
int incr_device_codelet(struct incr_codelet_spec spec, const char *helpers, size_t cell_bytes,
                        struct starpu_codelet **codelet);

struct incr_argument {
    const void *value;
    size_t size_bytes;
};

/* As incr_launch(), with the given arguments. Work-groups shrink to what the device allows. */
cl_int incr_device_launch(const struct incr_call *call, const char *kernel,
                          const struct incr_argument *arguments, size_t argument_count,
                          struct incr_range range);

/* The memory of one of the task's buffers; NULL in a warm-up. */
cl_mem incr_device_memory(const struct incr_call *call, int buffer);

/* A region of a tile, as stencils and kernels see it. */
struct incr_grid_box incr_box_of(const struct incr_tile *tile, const struct incr_region *region);

#endif
