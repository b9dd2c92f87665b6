/* Records of one size that keep their address, and can be named by a small number. */
#ifndef INCR_GRAPH_POOL_H
#define INCR_GRAPH_POOL_H

#include <stddef.h>
#include <stdint.h>

enum {
    INCR_POOL_CHUNK = 256
};

/* Set `record_bytes` and leave the rest zero. Numbers start at 1. */
struct incr_pool {
    size_t record_bytes;
    char **chunks;
    uint32_t count, chunk_capacity;
};

/* The number of a new, zeroed record; 0 without memory. Reusing records is up to the caller. */
uint32_t incr_pool_grow(struct incr_pool *pool);
void incr_pool_destroy(struct incr_pool *pool);

static inline void *incr_pool_at(const struct incr_pool *pool, uint32_t number)
{
    const uint32_t index = number - 1;
    return pool->chunks[index / INCR_POOL_CHUNK] + index % INCR_POOL_CHUNK * pool->record_bytes;
}

#endif
