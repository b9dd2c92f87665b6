/* The records of data, found by the address of the runtime's handle. The runtime never says when
 * a handle is gone, so a record with no pending task may be reused for another. */
#ifndef INCR_GRAPH_DATA_H
#define INCR_GRAPH_DATA_H

#include "scheduler/graph/task.h"

enum {
    INCR_DATA_CHUNK = 256
};

/* All zero is an empty table. Records keep their address, and their numbers start at 1. */
struct incr_data {
    struct incr_datum **chunks;
    uint32_t *buckets;
    uint32_t count, room; /* `room` is that of both arrays, in records */
    uint32_t busy;        /* records with a pending use; the caller counts them */
    uint32_t sweep;       /* where to look for an idle record to reuse */
};

/* The number of the handle's record, which is all zero but for `data` and `next` if it is new.
 * Returns 0 without memory. */
uint32_t incr_data_find(struct incr_data *table, void *data);
void incr_data_destroy(struct incr_data *table);

static inline struct incr_datum *incr_data_at(const struct incr_data *table, uint32_t number)
{
    return &table->chunks[(number - 1) / INCR_DATA_CHUNK][(number - 1) % INCR_DATA_CHUNK];
}

#endif
