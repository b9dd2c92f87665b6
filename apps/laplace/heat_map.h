/* A picture of a grid that arrives row by row. A pixel is a cell or, for a large grid, the mean of
 * a square of them. */
#ifndef INCR_LAPLACE_HEAT_MAP_H
#define INCR_LAPLACE_HEAT_MAP_H

#include "apps/common/output.h"
#include "apps/laplace/input.h"

struct heat_map;

/* Colours run from dark blue at `lowest` to pale yellow at `highest`. */
struct heat_map *heat_map_start(const struct input *input, double lowest, double highest);

void heat_map_add(struct heat_map *map, const void *cells, size_t first, size_t count);

/* Writes the PNG, which the caller commits, and frees `map`. */
void heat_map_finish(struct heat_map *map, struct incr_output *output);

#endif
