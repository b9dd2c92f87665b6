/* A time series: the JSON file that lists a grid's frames for ParaView. */
#ifndef INCR_GRID_SERIES_H
#define INCR_GRID_SERIES_H

#include "codelets/grid/state.h"

#include <limits.h>

/* Sets the path of a step's frame, beside the list at `path`. Returns NULL, or what is wrong. */
const char *incr_series_name_frame(char frame[PATH_MAX], const char *path, size_t step);

/* Replaces the list by one that ends with this frame. Returns 0 or an errno value. */
int incr_series_add(const struct incr_grid *grid, const char *path, const char *frame, double time);

#endif
