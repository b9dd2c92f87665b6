/* A mirror is a device's copy of some of main memory. It records which bytes are up to date there,
 * and which are newer than main memory's. StarPU knows it as a datum, and may evict it like any
 * other whenever no task has it: it then brings home what is newer, and forgets the rest. */
#ifndef INCR_LOOP_MIRROR_H
#define INCR_LOOP_MIRROR_H

#include "codelets/kit/device.h"
#include "codelets/kit/loop/ranges.h"

#include <pthread.h>

/* Some of an array. Whoever uses it counts from `base`, which is before `bytes.start` if a halo
 * reaches beyond the start of the array. */
struct incr_part {
    uintptr_t base;
    struct incr_bytes bytes;
};

struct incr_mirror {
    const struct incr_driver *driver;
    int devid;
    unsigned node;
    struct incr_part part;
    starpu_data_handle_t handle; /* a task that reads it finds `memory` set, and keeps it so */

    pthread_mutex_t lock;     /* recursive; it also holds off an eviction */
    uintptr_t memory;         /* under lock; it starts with `part.base` */
    uint64_t era;             /* under lock; it changes whenever `memory` does */
    struct incr_ranges valid; /* under lock: what is up to date here */
    struct incr_ranges newer; /* under lock: of that, what is out of date in main memory */

    /* See keep.c. */
    struct incr_mirror *next;
    bool is_in_use;
};

/* Some bytes that travel ahead of the task that needs them, while the device computes. */
struct incr_fill {
    struct incr_bytes bytes;
    uint64_t era;
};

static inline size_t incr_size_of(struct incr_part part)
{
    return part.bytes.end - part.base;
}

/* ---- These wait ---- */

/* An empty mirror on the worker's device, or NULL without main memory. */
struct incr_mirror *incr_mirror_create(int worker, struct incr_part part);

/* Takes a new mirror's memory now, without waiting for its first task. Fails if there is no room.
 */
bool incr_mirror_allocate(struct incr_mirror *mirror);

/* Brings home what is newer, and frees the mirror. Accepts NULL. */
void incr_mirror_destroy(struct incr_mirror *mirror);

/* Brings home what the mirror alone has of `bytes`. With a queue, it does not wait. */
void incr_mirror_send_home(struct incr_mirror *mirror, struct incr_bytes bytes,
                           const struct incr_queue *queue);

/* ---- These do not ---- */

/* `bytes` are about to be written elsewhere. */
void incr_mirror_forget(struct incr_mirror *mirror, struct incr_bytes bytes);

/* A handle that a task reads in order to have most of what the mirror lacks of `bytes`, or NULL if
 * that is too little to matter. The caller unregisters it. */
starpu_data_handle_t incr_mirror_fill(struct incr_mirror *mirror, struct incr_bytes bytes,
                                      struct incr_fill *fill);

/* Just before a kernel on `queue`, whose `fill` has arrived: copies in whatever else it will read.
 * Returns the mirror's memory. */
uintptr_t incr_mirror_read(struct incr_mirror *mirror, struct incr_bytes bytes,
                           struct incr_fill fill, const struct incr_queue *queue);
void incr_mirror_write(struct incr_mirror *mirror, struct incr_bytes bytes);

#endif
