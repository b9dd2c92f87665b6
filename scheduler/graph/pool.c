#include "scheduler/graph/pool.h"

#include <stdlib.h>

/* An access packs a record's number with two flags. */
enum {
    MOST_RECORDS = 1 << 29
};

uint32_t incr_pool_grow(struct incr_pool *pool)
{
    if (pool->count % INCR_POOL_CHUNK)
        return ++pool->count;
    if (pool->count >= MOST_RECORDS)
        return 0;

    const uint32_t chunk = pool->count / INCR_POOL_CHUNK;
    if (chunk == pool->chunk_capacity) {
        const uint32_t capacity = 2 * chunk + 8;
        char **chunks = realloc(pool->chunks, capacity * sizeof *chunks);
        if (!chunks)
            return 0;
        pool->chunks = chunks;
        pool->chunk_capacity = capacity;
    }
    pool->chunks[chunk] = calloc(INCR_POOL_CHUNK, pool->record_bytes);
    return pool->chunks[chunk] ? ++pool->count : 0;
}

void incr_pool_destroy(struct incr_pool *pool)
{
    for (uint32_t chunk = 0; chunk * INCR_POOL_CHUNK < pool->count; chunk++)
        free(pool->chunks[chunk]);
    free(pool->chunks);
}
