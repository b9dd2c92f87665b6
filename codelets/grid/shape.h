/* What the library's own kernels are given, in OpenCL (copy.cl, query.cl) and in CUDA. */
#ifndef INCR_GRID_SHAPE_H
#define INCR_GRID_SHAPE_H

#include <stdint.h>

enum {
    INCR_COPIES_PER_LAUNCH = 8,
    INCR_GROUP_ITEMS = 256,
    /* Enough to fill a large GPU. Each group loops over the rest of its region. */
    INCR_MAX_GROUPS = 1024
};

/* A region to copy. A tile has fewer than 2^31 cells, and negative strides wrap around. */
struct incr_shape {
    uint32_t count[3], negates;
    uint32_t from_stride[3], from_start;
    uint32_t to_stride[3], to_start;
    uint32_t unused[4]; /* OpenCL takes it as a uint16 */
};

/* The groups that a launch of copies needs, given that it needs `groups` without this one. */
static inline uint32_t incr_groups_for(const struct incr_shape *shape, uint32_t groups)
{
    const uint32_t own = shape->count[0] * shape->count[1] * shape->count[2] / INCR_GROUP_ITEMS + 1;
    return own > INCR_MAX_GROUPS ? (uint32_t)INCR_MAX_GROUPS : own > groups ? own : groups;
}

#endif
