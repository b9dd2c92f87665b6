#include "codelets/grid/tile.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT_BYTES = 128,
    /* Pinning a block costs more than it saves on a smaller one. */
    MIN_PINNED_BYTES = 1 << 20,
    BOXES_PER_LINK = 4
};

static size_t aligned_bytes(const struct incr_tile *tile, int64_t cells)
{
    const size_t bytes = (size_t)cells * tile->cell_bytes;
    return (bytes + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
}

static int64_t box_cells(const struct incr_tile *tile, const struct incr_tile_link *link)
{
    return incr_region_cells(&link->edge) * tile->grid->fields.halo_count;
}

static size_t box_bytes(const struct incr_tile *tile, const struct incr_tile_link *link)
{
    return aligned_bytes(tile, box_cells(tile, link));
}

/* The handle gets a place in main memory, but no home, which StarPU would write back to unasked: of
 * a field's two copies only one is worth the trip, and only when the program reads it. */
static starpu_data_handle_t register_cells(const struct incr_tile *tile, char *memory,
                                           int64_t cells)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, -1, 0, (size_t)cells, tile->cell_bytes);
    starpu_vector_ptr_register(handle, STARPU_MAIN_RAM, (uintptr_t)memory, (uintptr_t)memory, 0);
    incr_acquire_cells(handle, STARPU_W); /* tells StarPU that the zeros there are the data */
    starpu_data_release(handle);
    return handle;
}

static starpu_data_handle_t register_box(const struct incr_tile *tile,
                                         const struct incr_tile_link *link, size_t place)
{
    return register_cells(tile, link->memory + place * box_bytes(tile, link),
                          box_cells(tile, link));
}

static struct incr_tile *describe_tile(struct incr_grid *grid, size_t number)
{
    const struct incr_geometry *geometry = &grid->geometry;
    struct incr_tile_link links[INCR_DIRECTIONS];
    size_t link_count = 0;
    for (int direction = 0; grid->fields.halo_count > 0 && direction < INCR_DIRECTIONS;
         direction++) {
        struct incr_neighbour neighbour;
        if (incr_find_neighbour(geometry, number, direction, &neighbour))
            links[link_count++] = (struct incr_tile_link){
                .direction = direction,
                .neighbour = neighbour,
                .edge = incr_edge_region(geometry, number, direction),
                .their_edge = incr_edge_region(geometry, neighbour.tile, neighbour.back),
                .landing = incr_halo_layout(geometry, neighbour.tile, neighbour.back),
            };
    }
    struct incr_tile *tile = calloc(1, sizeof *tile + link_count * sizeof *tile->links);
    if (!tile)
        return NULL;
    tile->grid = grid;
    tile->number = number;
    tile->cell_bytes = geometry->cell_bytes;
    tile->region = incr_tile_region(geometry, number);
    tile->moving = incr_moving_region(geometry, &tile->region);
    tile->layout = incr_tile_layout(geometry, &tile->region);
    tile->memory_bytes =
        (size_t)grid->fields.buffer_count * aligned_bytes(tile, tile->layout.length);
    for (size_t i = 0; i < link_count; i++) {
        tile->links[tile->link_count++] = links[i];
        tile->memory_bytes += BOXES_PER_LINK * box_bytes(tile, &links[i]);
    }
    return tile;
}

static bool is_pinned(const struct incr_tile *tile)
{
    return tile->memory_bytes >= MIN_PINNED_BYTES;
}

static struct incr_tile *allocate_tile(struct incr_grid *grid, size_t number)
{
    struct incr_tile *tile = describe_tile(grid, number);
    if (!tile)
        return NULL;
    tile->memory = is_pinned(tile) ? incr_pinned_alloc(tile->memory_bytes)
                                   : aligned_alloc(ALIGNMENT_BYTES, tile->memory_bytes);
    if (tile->memory)
        return tile;
    free(tile);
    return NULL;
}

static void register_tile(struct incr_tile *tile)
{
    const struct incr_fields *fields = &tile->grid->fields;
    const size_t copy_bytes = aligned_bytes(tile, tile->layout.length);
    for (int number = 0; number < fields->count; number++) {
        starpu_data_handle_t *cells = tile->cells[number];
        char *first = tile->memory + (size_t)fields->list[number].buffer * copy_bytes;
        cells[0] = cells[1] = register_cells(tile, first, tile->layout.length);
        if (!incr_is_constant(&fields->list[number]))
            cells[1] = register_cells(tile, first + copy_bytes, tile->layout.length);
    }
    char *memory = tile->memory + (size_t)fields->buffer_count * copy_bytes;
    for (struct incr_tile_link *link = tile->links; link < tile->links + tile->link_count; link++) {
        link->memory = memory;
        link->outbox[0] = register_box(tile, link, 0);
        link->outbox[1] = register_box(tile, link, 1);
        memory += BOXES_PER_LINK * box_bytes(tile, link);
    }
    tile->steps_ended = tile->grid->steps;
    tile->worker = -1;
}

struct clearing {
    struct incr_tile **tiles;
    atomic_size_t next;
    size_t end;
};

static void *clear_new_tiles(void *argument)
{
    struct clearing *job = argument;
    for (size_t number = job->next++; number < job->end; number = job->next++) {
        struct incr_tile *tile = job->tiles[number];
        if (!tile || tile->cells[0][0])
            continue;
        const double start_us = starpu_timing_now();
        memset(tile->memory, 0, tile->memory_bytes);
        tile->clearing_us = starpu_timing_now() - start_us;
    }
    return NULL;
}

/* The first touch of memory is slow, and also chooses its NUMA node, so many threads share it. They
 * are not tasks, since StarPU's workers may be paused. */
static void clear_in_parallel(struct clearing *job)
{
    pthread_t threads[STARPU_NMAXWORKERS];
    unsigned started = 0;
    while (started + 1 < starpu_worker_get_count() &&
           pthread_create(&threads[started], NULL, clear_new_tiles, job) == 0)
        started++;
    clear_new_tiles(job);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

bool incr_tiles_create(struct incr_grid *grid, size_t first, size_t end)
{
    bool has_room = true;
    for (size_t number = first; has_room && number < end; number++) {
        if (!grid->tiles[number])
            grid->tiles[number] = allocate_tile(grid, number);
        has_room = grid->tiles[number];
    }
    if (!has_room)
        return false;
    clear_in_parallel(&(struct clearing){grid->tiles, first, end});
    for (size_t number = first; number < end; number++) {
        struct incr_tile *tile = grid->tiles[number];
        if (!tile->cells[0][0])
            register_tile(tile);
        if (grid->tile_clearing_us == 0 || tile->clearing_us < grid->tile_clearing_us)
            grid->tile_clearing_us = tile->clearing_us;
    }
    return true;
}

static void unregister_pair(const starpu_data_handle_t handles[2])
{
    if (handles[0])
        starpu_data_unregister_no_coherency(handles[0]);
    if (handles[1] && handles[1] != handles[0])
        starpu_data_unregister_no_coherency(handles[1]);
}

void incr_tile_destroy(struct incr_tile *tile)
{
    if (!tile)
        return;
    for (int field = 0; field < tile->grid->fields.count; field++)
        unregister_pair(tile->cells[field]);
    for (int i = 0; i < tile->link_count; i++) {
        unregister_pair(tile->links[i].outbox);
        unregister_pair(tile->links[i].inbox);
    }
    if (is_pinned(tile))
        incr_pinned_free(tile->memory);
    else
        free(tile->memory);
    free(tile);
}

double incr_tile_bytes(const struct incr_grid *grid)
{
    const struct incr_geometry *geometry = &grid->geometry;
    const struct incr_region largest = incr_tile_region(geometry, 0);
    return (double)(grid->fields.buffer_count * incr_tile_layout(geometry, &largest).length +
                    BOXES_PER_LINK * grid->fields.halo_count * incr_halo_cells(geometry)) *
           (double)geometry->cell_bytes;
}

double incr_tile_moved_bytes(const struct incr_grid *grid)
{
    int copies = 0;
    for (int field = 0; field < grid->fields.count; field++)
        copies += grid->fields.list[field].flags & INCR_GRID_PREVIOUS ? 2 : 1;
    return incr_mean_tile_bytes(&grid->geometry) / grid->fields.count * copies;
}

void *incr_acquire_cells(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    const int status = starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_data_acquire_on_node");
    return starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
}

struct incr_grid_box incr_box_of(const struct incr_tile *tile, const struct incr_region *region)
{
    struct incr_grid_box box = {.start = incr_index_of(&tile->layout, region->first)};
    for (int axis = 0; axis < INCR_AXES; axis++) {
        box.first[axis] = region->first[axis];
        box.count[axis] = region->count[axis];
        box.stride[axis] = tile->layout.stride[axis];
    }
    return box;
}

void incr_tile_read(const struct incr_tile *tile, int field, int parity,
                    const struct incr_region *region, struct incr_layout layout, void *cells)
{
    starpu_data_handle_t handle = tile->cells[field][parity];
    const struct incr_copy copy = {*region, tile->layout, layout, false};
    incr_copy_cells(&copy, incr_acquire_cells(handle, STARPU_R), cells, tile->cell_bytes);
    starpu_data_release(handle);
}

void incr_tile_write(const struct incr_tile *tile, int field, int parity,
                     const struct incr_copy *copy, const void *cells)
{
    starpu_data_handle_t handle = tile->cells[field][parity];
    incr_copy_cells(copy, cells, incr_acquire_cells(handle, STARPU_RW), tile->cell_bytes);
    starpu_data_release(handle);
}

static struct incr_layout box_layout(const struct incr_region *edge, const struct incr_field *field)
{
    struct incr_layout layout = incr_packed_layout(edge);
    layout.origin += field->halo_slot * layout.length;
    return layout;
}

struct incr_copy incr_link_packing(const struct incr_tile *tile, const struct incr_tile_link *link,
                                   const struct incr_field *field)
{
    return (struct incr_copy){link->edge, tile->layout, box_layout(&link->edge, field), false};
}

struct incr_copy incr_link_unpacking(const struct incr_tile_link *link,
                                     const struct incr_field *field)
{
    return (struct incr_copy){link->their_edge, box_layout(&link->their_edge, field), link->landing,
                              incr_flips_sign(field, link->neighbour.mirrored_axes)};
}

void incr_tile_pack(struct incr_tile *tile, int field, int parity)
{
    const struct incr_field *packed = &tile->grid->fields.list[field];
    const void *cells = incr_acquire_cells(tile->cells[field][parity], STARPU_R);
    for (int i = 0; packed->halo_slot >= 0 && i < tile->link_count; i++) {
        starpu_data_handle_t box = tile->links[i].outbox[parity];
        const struct incr_copy copy = incr_link_packing(tile, &tile->links[i], packed);
        incr_copy_cells(&copy, cells, incr_acquire_cells(box, STARPU_RW), tile->cell_bytes);
        starpu_data_release(box);
    }
    starpu_data_release(tile->cells[field][parity]);
    tile->nodes[parity] = STARPU_MAIN_RAM;
}

starpu_data_handle_t incr_tile_inbox(const struct incr_tile *tile, struct incr_tile_link *link,
                                     int parity)
{
    if (!link->inbox[parity])
        link->inbox[parity] = register_box(tile, link, 2 + (size_t)parity);
    return link->inbox[parity];
}

const struct incr_tile_link *incr_tile_link(const struct incr_tile *tile, int direction)
{
    const struct incr_tile_link *link = tile->links;
    while (link->direction != direction)
        link++;
    return link;
}
