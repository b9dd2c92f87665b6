#include "scheduler/graph/data.h"

#include "scheduler/graph/hash.h"

#include <stdlib.h>

enum {
    /* Idle data is remembered, in case the program comes back to it, up to this many records plus
     * an eighth of those in use. */
    IDLE_DATA = 32768,
    /* The search for an idle record gives up after this many, and adds a new one. */
    SWEEP_STEPS = 256,
    MOST_RECORDS = 1 << 30
};

static uint32_t *bucket_of(const struct incr_data *table, const void *data)
{
    return &table->buckets[incr_hash((uintptr_t)data) & (table->room - 1)];
}

static void link_record(struct incr_data *table, uint32_t number)
{
    struct incr_datum *datum = incr_data_at(table, number);
    uint32_t *bucket = bucket_of(table, datum->data);
    datum->next = *bucket;
    *bucket = number;
}

static bool widen(struct incr_data *table)
{
    const uint32_t room = table->room ? 2 * table->room : INCR_DATA_CHUNK;
    struct incr_datum **chunks =
        room > MOST_RECORDS
            ? NULL
            : realloc(table->chunks, room / INCR_DATA_CHUNK * sizeof(struct incr_datum *));
    if (!chunks)
        return false;
    table->chunks = chunks;
    uint32_t *buckets = calloc(room, sizeof *buckets);
    if (!buckets)
        return false;
    free(table->buckets);
    table->buckets = buckets;
    table->room = room;
    for (uint32_t number = 1; number <= table->count; number++)
        link_record(table, number);
    return true;
}

/* A record that is in no bucket, or 0. */
static uint32_t vacant_record(struct incr_data *table)
{
    const bool crowded = table->count - table->busy >= IDLE_DATA + table->busy / 8;
    for (int step = 0; crowded && step < SWEEP_STEPS; step++) {
        table->sweep = table->sweep % table->count + 1;
        const struct incr_datum *datum = incr_data_at(table, table->sweep);
        if (datum->pending)
            continue;
        uint32_t *link = bucket_of(table, datum->data);
        while (*link != table->sweep)
            link = &incr_data_at(table, *link)->next;
        *link = datum->next;
        free(datum->whereabouts);
        return table->sweep;
    }
    if (table->count == table->room && !widen(table))
        return 0;
    struct incr_datum **chunk = &table->chunks[table->count / INCR_DATA_CHUNK];
    if (table->count % INCR_DATA_CHUNK == 0 && !(*chunk = malloc(INCR_DATA_CHUNK * sizeof **chunk)))
        return 0;
    return ++table->count;
}

uint32_t incr_data_find(struct incr_data *table, void *data)
{
    uint32_t number = table->room ? *bucket_of(table, data) : 0;
    while (number && incr_data_at(table, number)->data != data)
        number = incr_data_at(table, number)->next;
    if (!number && (number = vacant_record(table))) {
        *incr_data_at(table, number) = (struct incr_datum){.data = data};
        link_record(table, number);
    }
    return number;
}

void incr_data_destroy(struct incr_data *table)
{
    for (uint32_t number = 1; number <= table->count; number++)
        free(incr_data_at(table, number)->whereabouts);
    for (uint32_t chunk = 0; chunk * INCR_DATA_CHUNK < table->count; chunk++)
        free(table->chunks[chunk]);
    free(table->chunks);
    free(table->buckets);
}
