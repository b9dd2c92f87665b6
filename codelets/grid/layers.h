/* Filling and gathering, one band of layers at a time, so that no rank holds the whole grid. */
#ifndef INCR_GRID_LAYERS_H
#define INCR_GRID_LAYERS_H

#include "codelets/grid/grid.h"

int64_t incr_layer_bytes(const struct incr_geometry *geometry);

/* As incr_grid_gather_field(), for either copy of the field. */
int incr_layers_gather(struct incr_grid *grid, int field, int parity, incr_grid_layers *receive,
                       void *context);

#endif
