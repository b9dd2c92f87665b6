/* How a grid is cut into tiles, and where cells lie in a tile's memory. Arithmetic only. */
#ifndef INCR_GRID_GEOMETRY_H
#define INCR_GRID_GEOMETRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A direction is (dx + 1) + 3 (dy + 1) + 9 (dz + 1), where each d is -1, 0 or 1. */
enum {
    INCR_AXES = 3,
    INCR_DIRECTIONS = 27
};

struct incr_geometry {
    int dimensions;
    int64_t size[INCR_AXES]; /* 1 along z in two dimensions, */
    int64_t halo[INCR_AXES]; /* and this is 0 */
    bool periodic[INCR_AXES];
    bool reflects[INCR_AXES][2]; /* at the low and at the high end */
    bool corners;
    size_t cell_bytes; /* of one field */
    int field_count;
    double device_bytes;     /* the least memory of any rank's devices; 0 if there is none */
    int64_t cuts[INCR_AXES]; /* tiles along each axis; they are numbered with x running fastest */
};

/* A block of cells, in the grid's coordinates. A halo may lie outside the grid. */
struct incr_region {
    int64_t first[INCR_AXES];
    int64_t count[INCR_AXES];
};

/* Cell (x, y, z) of the grid has the index origin + x * stride[0] + y * stride[1] + z * stride[2].
 * stride[0] is 1, or -1 in a mirror image. */
struct incr_layout {
    int64_t origin;
    int64_t stride[INCR_AXES];
    int64_t length; /* of the whole buffer, in cells */
};

static inline int64_t incr_region_cells(const struct incr_region *region)
{
    return region->count[0] * region->count[1] * region->count[2];
}

static inline int64_t incr_index_of(const struct incr_layout *layout, const int64_t *cell)
{
    return layout->origin + cell[0] * layout->stride[0] + cell[1] * layout->stride[1] +
           cell[2] * layout->stride[2];
}

static inline size_t incr_tile_count(const struct incr_geometry *geometry)
{
    return (size_t)(geometry->cuts[0] * geometry->cuts[1] * geometry->cuts[2]);
}

/* One time level of all the fields. */
static inline double incr_grid_bytes(const struct incr_geometry *geometry)
{
    return (double)(geometry->size[0] * geometry->size[1] * geometry->size[2]) *
           (double)geometry->cell_bytes * geometry->field_count;
}

static inline double incr_mean_tile_bytes(const struct incr_geometry *geometry)
{
    return incr_grid_bytes(geometry) / (double)incr_tile_count(geometry);
}

/* These two set `cuts`. Tiles are even, never thinner than the halo, and small enough for one
 * message and for every device. A side of 0 is the whole axis. */
void incr_cut_by_sides(struct incr_geometry *geometry, const size_t sides[INCR_AXES]);
void incr_cut_by_count(struct incr_geometry *geometry, int64_t wanted_tiles);

struct incr_region incr_tile_region(const struct incr_geometry *geometry, size_t tile);

/* The cells in the whole halo of the largest tile. */
int64_t incr_halo_cells(const struct incr_geometry *geometry);

/* The tile whose cells the stencil needs in some direction. Beyond a wall lies the mirror image of
 * this side of it, so a tile may be its own neighbour. Each is its neighbour's neighbour. */
struct incr_neighbour {
    size_t tile;
    int back;               /* the direction in which that tile finds this one */
    unsigned mirrored_axes; /* a bit for each */
};

/* Returns false if the stencil needs nothing in that direction. */
bool incr_find_neighbour(const struct incr_geometry *geometry, size_t tile, int direction,
                         struct incr_neighbour *neighbour);

/* The cells of a tile that its neighbour in `direction` needs. */
struct incr_region incr_edge_region(const struct incr_geometry *geometry, size_t tile,
                                    int direction);

/* Where that edge's cells, in their own coordinates, belong in the neighbour's buffer. */
struct incr_layout incr_halo_layout(const struct incr_geometry *geometry, size_t tile,
                                    int direction);

/* A tile's cells, less the fixed ones. */
struct incr_region incr_moving_region(const struct incr_geometry *geometry,
                                      const struct incr_region *tile);

/* Lists regions that cover a tile's fixed cells once, and returns how many. */
int incr_fixed_regions(const struct incr_geometry *geometry, const struct incr_region *tile,
                       struct incr_region regions[2 * INCR_AXES]);

struct incr_region incr_overlap(const struct incr_region *a, const struct incr_region *b);

/* A buffer that holds a tile and its halo, and one that holds just the region. */
struct incr_layout incr_tile_layout(const struct incr_geometry *geometry,
                                    const struct incr_region *tile);
struct incr_layout incr_packed_layout(const struct incr_region *region);

/* A region to be copied between two buffers. */
struct incr_copy {
    struct incr_region region;
    struct incr_layout from, to; /* only `to` may be a mirror image */
    bool negates;
};

void incr_copy_cells(const struct incr_copy *copy, const void *from, void *to, size_t cell_bytes);

#endif
