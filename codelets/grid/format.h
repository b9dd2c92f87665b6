/* A saved grid, which docs/grids.md describes: a header, an array for each level of each field, the
 * program's state, and from version 2 on a trailer.
 *
 * The checksum is a sum of hashes, each seeded with its bytes' place in the file. So ranks hash
 * what they write, in any order, and other ranks can share out the checking. */
#ifndef INCR_GRID_FORMAT_H
#define INCR_GRID_FORMAT_H

#include "codelets/grid/state.h"

#include <string.h>
#include <sys/types.h>
#include <xxhash.h>

#define INCR_SAVE_MAGIC "INCRGRID"

enum {
    INCR_SAVE_VERSION = 2
};

struct incr_save_header {
    char magic[sizeof INCR_SAVE_MAGIC - 1];
    uint64_t version;
    uint64_t steps;
    uint64_t size[INCR_AXES];
    uint64_t cell_bytes;
    uint64_t state_bytes;
    struct incr_saved_field {
        char name[INCR_GRID_MAX_NAME_BYTES + 1];
        uint64_t levels; /* 2 with the previous one, which comes second; 0 after the last field */
    } fields[INCR_GRID_MAX_FIELDS];
};

_Static_assert(sizeof(struct incr_save_header) == 2112, "a new layout needs a new version");

struct incr_save_trailer {
    uint64_t row_pieces; /* each row was hashed in so many, cut as tiles are */
    uint64_t checksum;
};

static inline struct incr_save_header incr_save_header(const struct incr_grid *grid,
                                                       size_t state_bytes)
{
    struct incr_save_header header = {
        INCR_SAVE_MAGIC, INCR_SAVE_VERSION, incr_grid_step_count(grid),
        .cell_bytes = grid->geometry.cell_bytes, .state_bytes = state_bytes};
    for (int axis = 0; axis < grid->geometry.dimensions; axis++)
        header.size[axis] = (uint64_t)grid->geometry.size[axis];
    for (int number = 0; number < grid->fields.count; number++) {
        const struct incr_field *field = &grid->fields.list[number];
        memcpy(header.fields[number].name, field->name, sizeof field->name);
        header.fields[number].levels = field->flags & INCR_GRID_PREVIOUS ? 2 : 1;
    }
    return header;
}

/* Where a level of a field starts. The state starts where one more field would. */
static inline off_t incr_save_start(const struct incr_grid *grid, int field, int level)
{
    off_t arrays = level;
    for (int number = 0; number < field; number++)
        arrays += grid->fields.list[number].flags & INCR_GRID_PREVIOUS ? 2 : 1;
    const int64_t *size = grid->geometry.size;
    return (off_t)sizeof(struct incr_save_header) +
           arrays * size[0] * size[1] * size[2] * (off_t)grid->geometry.cell_bytes;
}

/* Some bytes of a part's packed cells that lie side by side in its array too. */
struct incr_run {
    size_t in_part, bytes;
    off_t in_array;
};

/* Goes from a run of zeros to the part's first, and so on. Returns false after the last. */
static inline bool incr_next_run(const struct incr_geometry *geometry,
                                 const struct incr_region *part, struct incr_run *run)
{
    const int64_t *size = geometry->size, *count = part->count, *first = part->first;
    const int64_t rows = count[0] < size[0] ? 1 : count[1] * (count[1] < size[1] ? 1 : count[2]);
    run->in_part += run->bytes;
    run->bytes = (size_t)(rows * count[0]) * geometry->cell_bytes;
    const int64_t row = (int64_t)(run->in_part / geometry->cell_bytes) / count[0];
    const int64_t y = first[1] + row % count[1], z = first[2] + row / count[1];
    run->in_array = (first[0] + size[0] * (y + size[1] * z)) * (off_t)geometry->cell_bytes;
    return row < count[1] * count[2];
}

static inline uint64_t incr_save_hash(const void *bytes, size_t count, off_t start)
{
    return XXH3_64bits_withSeed(bytes, count, (XXH64_hash_t)start);
}

/* The hashes of all but the cells. */
static inline uint64_t incr_save_hash_rest(const struct incr_grid *grid,
                                           const struct incr_save_header *header, const void *state,
                                           uint64_t row_pieces)
{
    const off_t start = incr_save_start(grid, grid->fields.count, 0);
    return incr_save_hash(header, sizeof *header, 0) +
           incr_save_hash(state, header->state_bytes, start) +
           incr_save_hash(&row_pieces, sizeof row_pieces, start + (off_t)header->state_bytes);
}

#endif
