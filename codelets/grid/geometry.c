#include "codelets/grid/geometry.h"

#include <math.h>
#include <string.h>

enum {
    /* MPI counts a message's bytes in an int, and halos and padding need room too. */
    MAX_TILE_BYTES = 1 << 30,
    /* A step needs two copies of its tile, and a device holds the next steps' tiles too. StarPU
     * waits for ever for memory that a device does not have. */
    MIN_TILES_IN_DEVICE = 8,
    /* A slab this many halos thick spends a sixteenth of its traffic on them. */
    MIN_SLAB_HALOS = 32,
    /* A GPU reads memory in lines of this size. Short rows are not worth padding to it. */
    LINE_BYTES = 128,
    MIN_PADDED_LINES = 8
};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static int64_t most_cuts(const struct incr_geometry *geometry, int axis)
{
    return larger(1, geometry->size[axis] / larger(1, geometry->halo[axis]));
}

static int64_t longest_side(const struct incr_geometry *geometry, int axis)
{
    return divide_up(geometry->size[axis], geometry->cuts[axis]);
}

static double largest_tile_bytes(const struct incr_geometry *geometry)
{
    double bytes = (double)geometry->cell_bytes * geometry->field_count;
    for (int axis = 0; axis < INCR_AXES; axis++)
        bytes *= (double)(longest_side(geometry, axis) + 2 * geometry->halo[axis]);
    return bytes;
}

/* Cuts the longest side once more. Returns false if the halo allows no more cuts. */
static bool cut_again(struct incr_geometry *geometry)
{
    int best = -1;
    for (int axis = INCR_AXES - 1; axis >= 0; axis--)
        if (geometry->cuts[axis] < most_cuts(geometry, axis) &&
            (best < 0 || longest_side(geometry, axis) > longest_side(geometry, best)))
            best = axis;
    if (best >= 0)
        geometry->cuts[best]++;
    return best >= 0;
}

static void cut_to_fit(struct incr_geometry *geometry)
{
    double most_bytes = MAX_TILE_BYTES;
    if (geometry->device_bytes > 0)
        most_bytes = fmin(most_bytes, geometry->device_bytes / MIN_TILES_IN_DEVICE);
    while (largest_tile_bytes(geometry) > most_bytes && cut_again(geometry))
        continue;
}

void incr_cut_by_sides(struct incr_geometry *geometry, const size_t sides[INCR_AXES])
{
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const int64_t size = geometry->size[axis];
        const bool is_whole = sides[axis] == 0 || sides[axis] >= (size_t)size;
        geometry->cuts[axis] =
            is_whole ? 1
                     : smaller(divide_up(size, (int64_t)sides[axis]), most_cuts(geometry, axis));
    }
    cut_to_fit(geometry);
}

/* Slabs come first: they have two neighbours, contiguous halos and long rows. */
void incr_cut_by_count(struct incr_geometry *geometry, int64_t wanted_tiles)
{
    int64_t left = wanted_tiles;
    for (int axis = INCR_AXES - 1; axis >= 0; axis--) {
        const int64_t most = larger(1, most_cuts(geometry, axis) / MIN_SLAB_HALOS);
        geometry->cuts[axis] = divide_up(left, divide_up(left, most));
        left = divide_up(left, geometry->cuts[axis]);
    }
    while ((int64_t)incr_tile_count(geometry) < wanted_tiles && cut_again(geometry))
        continue;
    cut_to_fit(geometry);
}

static int64_t place_along(const struct incr_geometry *geometry, size_t tile, int axis)
{
    for (int faster = 0; faster < axis; faster++)
        tile /= (size_t)geometry->cuts[faster];
    return (int64_t)tile % geometry->cuts[axis];
}

static int heading_along(int direction, int axis)
{
    static const int weights[INCR_AXES] = {1, 3, 9};
    return direction / weights[axis] % 3 - 1;
}

struct incr_region incr_tile_region(const struct incr_geometry *geometry, size_t tile)
{
    struct incr_region region;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const int64_t place = place_along(geometry, tile, axis);
        const int64_t side = geometry->size[axis] / geometry->cuts[axis];
        const int64_t longer_tiles = geometry->size[axis] % geometry->cuts[axis];
        region.first[axis] = place * side + smaller(place, longer_tiles);
        region.count[axis] = side + (place < longer_tiles);
    }
    return region;
}

int64_t incr_halo_cells(const struct incr_geometry *geometry)
{
    int64_t with_halo = 1, without = 1;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        without *= longest_side(geometry, axis);
        with_halo *= longest_side(geometry, axis) + 2 * geometry->halo[axis];
    }
    return with_halo - without;
}

bool incr_find_neighbour(const struct incr_geometry *geometry, size_t tile, int direction,
                         struct incr_neighbour *neighbour)
{
    *neighbour = (struct incr_neighbour){0};
    int axes_crossed = 0;
    for (int axis = INCR_AXES - 1; axis >= 0; axis--) {
        const int heading = heading_along(direction, axis);
        const int64_t cuts = geometry->cuts[axis], here = place_along(geometry, tile, axis);
        const int64_t there = here + heading;
        const bool is_beyond = (there < 0 || there == cuts) && !geometry->periodic[axis];
        if (is_beyond && !geometry->reflects[axis][heading > 0])
            return false;
        neighbour->tile =
            neighbour->tile * (size_t)cuts + (size_t)(is_beyond ? here : (there + cuts) % cuts);
        neighbour->back = 3 * neighbour->back + 1 + (is_beyond ? heading : -heading);
        neighbour->mirrored_axes |= (unsigned)is_beyond << axis;
        axes_crossed += heading != 0;
    }
    return axes_crossed == 1 || (axes_crossed > 1 && geometry->corners);
}

struct incr_region incr_edge_region(const struct incr_geometry *geometry, size_t tile,
                                    int direction)
{
    struct incr_region edge = incr_tile_region(geometry, tile);
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const int heading = heading_along(direction, axis);
        if (heading > 0)
            edge.first[axis] += edge.count[axis] - geometry->halo[axis];
        if (heading != 0)
            edge.count[axis] = geometry->halo[axis];
    }
    return edge;
}

struct incr_layout incr_halo_layout(const struct incr_geometry *geometry, size_t tile,
                                    int direction)
{
    struct incr_neighbour neighbour;
    incr_find_neighbour(geometry, tile, direction, &neighbour);
    const struct incr_region region = incr_tile_region(geometry, neighbour.tile);
    const struct incr_layout there = incr_tile_layout(geometry, &region);
    struct incr_layout layout = there;
    /* The halo lies just outside the neighbour's own edge. This finds the image of one cell. */
    struct incr_region image = incr_edge_region(geometry, neighbour.tile, neighbour.back);
    for (int axis = 0; axis < INCR_AXES; axis++) {
        image.first[axis] += heading_along(neighbour.back, axis) * geometry->halo[axis];
        if (neighbour.mirrored_axes >> axis & 1) {
            image.first[axis] += image.count[axis] - 1;
            layout.stride[axis] = -there.stride[axis];
        }
    }
    const struct incr_region edge = incr_edge_region(geometry, tile, direction);
    layout.origin += incr_index_of(&there, image.first) - incr_index_of(&layout, edge.first);
    return layout;
}

struct incr_region incr_overlap(const struct incr_region *a, const struct incr_region *b)
{
    struct incr_region overlap;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const int64_t end =
            smaller(a->first[axis] + a->count[axis], b->first[axis] + b->count[axis]);
        overlap.first[axis] = larger(a->first[axis], b->first[axis]);
        overlap.count[axis] = larger(0, end - overlap.first[axis]);
    }
    return overlap;
}

struct incr_region incr_moving_region(const struct incr_geometry *geometry,
                                      const struct incr_region *tile)
{
    struct incr_region inside;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        const int64_t fixed = geometry->periodic[axis] ? 0 : geometry->halo[axis];
        inside.first[axis] = geometry->reflects[axis][0] ? 0 : fixed;
        inside.count[axis] =
            geometry->size[axis] - inside.first[axis] - (geometry->reflects[axis][1] ? 0 : fixed);
    }
    return incr_overlap(tile, &inside);
}

int incr_fixed_regions(const struct incr_geometry *geometry, const struct incr_region *tile,
                       struct incr_region regions[2 * INCR_AXES])
{
    const struct incr_region moving = incr_moving_region(geometry, tile);
    if (incr_region_cells(&moving) == 0) {
        regions[0] = *tile;
        return 1;
    }
    int count = 0;
    struct incr_region rest = *tile;
    for (int axis = INCR_AXES - 1; axis >= 0; axis--) {
        struct incr_region low = rest, high = rest;
        low.count[axis] = moving.first[axis] - rest.first[axis];
        high.first[axis] = moving.first[axis] + moving.count[axis];
        high.count[axis] = rest.count[axis] - low.count[axis] - moving.count[axis];
        if (low.count[axis] > 0)
            regions[count++] = low;
        if (high.count[axis] > 0)
            regions[count++] = high;
        rest.first[axis] = moving.first[axis];
        rest.count[axis] = moving.count[axis];
    }
    return count;
}

/* In every row, the first cell that the stencil writes starts a line. */
struct incr_layout incr_tile_layout(const struct incr_geometry *geometry,
                                    const struct incr_region *tile)
{
    struct incr_region padded;
    for (int axis = 0; axis < INCR_AXES; axis++) {
        padded.first[axis] = tile->first[axis] - geometry->halo[axis];
        padded.count[axis] = tile->count[axis] + 2 * geometry->halo[axis];
    }
    const int64_t line = LINE_BYTES / (int64_t)geometry->cell_bytes;
    if (tile->count[0] >= MIN_PADDED_LINES * line) {
        const int64_t lead = incr_moving_region(geometry, tile).first[0] - padded.first[0];
        const int64_t shift = divide_up(lead, line) * line - lead;
        padded.first[0] -= shift;
        padded.count[0] = divide_up(padded.count[0] + shift, line) * line;
    }
    return incr_packed_layout(&padded);
}

struct incr_layout incr_packed_layout(const struct incr_region *region)
{
    struct incr_layout layout = {
        .stride = {1, region->count[0], region->count[0] * region->count[1]},
        .length = incr_region_cells(region),
    };
    layout.origin = -incr_index_of(&layout, region->first);
    return layout;
}

static void copy_row(const struct incr_copy *copy, const void *from, void *to, size_t cell_bytes)
{
    const int64_t count = copy->region.count[0], stride = copy->to.stride[0];
    if (stride == 1 && !copy->negates)
        memcpy(to, from, (size_t)count * cell_bytes);
    else if (cell_bytes == sizeof(float))
        for (int64_t x = 0; x < count; x++)
            ((float *)to)[x * stride] = (copy->negates ? -1.0F : 1.0F) * ((const float *)from)[x];
    else
        for (int64_t x = 0; x < count; x++)
            ((double *)to)[x * stride] = (copy->negates ? -1.0 : 1.0) * ((const double *)from)[x];
}

void incr_copy_cells(const struct incr_copy *copy, const void *from, void *to, size_t cell_bytes)
{
    const struct incr_region *region = &copy->region;
    for (int64_t z = 0; z < region->count[2]; z++)
        for (int64_t y = 0; y < region->count[1]; y++) {
            const int64_t cell[] = {region->first[0], region->first[1] + y, region->first[2] + z};
            copy_row(copy,
                     (const char *)from + (size_t)incr_index_of(&copy->from, cell) * cell_bytes,
                     (char *)to + (size_t)incr_index_of(&copy->to, cell) * cell_bytes, cell_bytes);
        }
}
