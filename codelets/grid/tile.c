#include "codelets/grid/tile.h"

#include "codelets/grid/grid.h"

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

static size_t box_bytes(const struct incr_tile *tile, const struct incr_link *link)
{
    return aligned_bytes(tile, incr_region_cells(&link->edge));
}

/* The handle gets a place in main memory, but no home. A policy would send data home after its
 * last write, and of a tile's two copies only one is worth the trip. */
static starpu_data_handle_t register_cells(const struct incr_tile *tile, char *memory,
                                           int64_t cells)
{
    starpu_data_handle_t handle = NULL;
    starpu_vector_data_register(&handle, -1, 0, (size_t)cells, tile->cell_bytes);
    starpu_vector_ptr_register(handle, STARPU_MAIN_RAM, (uintptr_t)memory, (uintptr_t)memory, 0);
    return handle;
}

static starpu_data_handle_t register_box(const struct incr_tile *tile, const struct incr_link *link,
                                         size_t place)
{
    return register_cells(tile, link->memory + place * box_bytes(tile, link),
                          incr_region_cells(&link->edge));
}

static struct incr_tile *describe_tile(struct incr_grid *grid, size_t number)
{
    const struct incr_geometry *geometry = &grid->geometry;
    size_t link_count = 0;
    for (int direction = 0; direction < INCR_DIRECTIONS; direction++)
        link_count += incr_neighbour(geometry, number, direction) >= 0;
    struct incr_tile *tile = calloc(1, sizeof *tile + link_count * sizeof *tile->links);
    if (!tile)
        return NULL;
    tile->grid = grid;
    tile->number = number;
    tile->cell_bytes = geometry->cell_bytes;
    tile->region = incr_tile_region(geometry, number);
    tile->moving = incr_moving_region(geometry, &tile->region);
    tile->layout = incr_tile_layout(geometry, &tile->region);
    tile->memory_bytes = 2 * aligned_bytes(tile, tile->layout.length);
    for (int direction = 0; direction < INCR_DIRECTIONS; direction++) {
        const int64_t neighbour = incr_neighbour(geometry, number, direction);
        if (neighbour < 0)
            continue;
        struct incr_link *link = &tile->links[tile->link_count++];
        link->direction = direction;
        link->neighbour = (size_t)neighbour;
        link->edge = incr_edge_region(geometry, &tile->region, direction);
        link->halo = incr_halo_region(geometry, &tile->region, direction);
        tile->memory_bytes += BOXES_PER_LINK * box_bytes(tile, link);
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

static void register_tile(struct incr_tile *tile, size_t step)
{
    char *memory = tile->memory;
    for (int parity = 0; parity < 2; parity++) {
        tile->cells[parity] = register_cells(tile, memory, tile->layout.length);
        memory += aligned_bytes(tile, tile->layout.length);
    }
    for (struct incr_link *link = tile->links; link < tile->links + tile->link_count; link++) {
        link->memory = memory;
        link->outbox[0] = register_box(tile, link, 0);
        link->outbox[1] = register_box(tile, link, 1);
        memory += BOXES_PER_LINK * box_bytes(tile, link);
    }
    tile->steps_begun = tile->steps_ended = step;
    const int parity = (int)(step % 2);
    incr_tile_acquire(tile, parity, STARPU_W); /* tells StarPU that the zeros are the data */
    starpu_data_release(tile->cells[parity]);
    incr_tile_pack(tile, parity);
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
        const struct incr_tile *tile = job->tiles[number];
        if (tile && !tile->cells[0])
            memset(tile->memory, 0, tile->memory_bytes);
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

bool incr_tiles_create(struct incr_grid *grid, size_t first, size_t end, size_t step)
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
    for (size_t number = first; number < end; number++)
        if (!grid->tiles[number]->cells[0])
            register_tile(grid->tiles[number], step);
    return true;
}

static void unregister_pair(const starpu_data_handle_t handles[2])
{
    for (int parity = 0; parity < 2; parity++)
        if (handles[parity])
            starpu_data_unregister_no_coherency(handles[parity]);
}

void incr_tile_destroy(struct incr_tile *tile)
{
    if (!tile)
        return;
    unregister_pair(tile->cells);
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

static void *acquire(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    const int status = starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, mode);
    STARPU_CHECK_RETURN_VALUE(status, "starpu_data_acquire_on_node");
    return starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
}

void *incr_tile_acquire(const struct incr_tile *tile, int parity, enum starpu_data_access_mode mode)
{
    return acquire(tile->cells[parity], mode);
}

void incr_tile_pack(struct incr_tile *tile, int parity)
{
    const void *cells = incr_tile_acquire(tile, parity, STARPU_R);
    for (struct incr_link *link = tile->links; link < tile->links + tile->link_count; link++) {
        const struct incr_copy copy = {link->edge, tile->layout, incr_packed_layout(&link->edge)};
        incr_copy_cells(&copy, cells, acquire(link->outbox[parity], STARPU_W), tile->cell_bytes);
        starpu_data_release(link->outbox[parity]);
    }
    starpu_data_release(tile->cells[parity]);
    tile->worker = -1;
    tile->nodes[parity] = STARPU_MAIN_RAM;
}

starpu_data_handle_t incr_tile_inbox(const struct incr_tile *tile, struct incr_link *link,
                                     int parity)
{
    if (!link->inbox[parity])
        link->inbox[parity] = register_box(tile, link, 2 + (size_t)parity);
    return link->inbox[parity];
}

const struct incr_link *incr_tile_link(const struct incr_tile *tile, int direction)
{
    const struct incr_link *link = tile->links;
    while (link->direction != direction)
        link++;
    return link;
}
