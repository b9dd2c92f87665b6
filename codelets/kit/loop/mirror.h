/* Mirrors: the copies of kept arrays on devices. They go by address and belong to no loop, so all
 * loops see one array, however each of them cuts it. Only the holder of the roster's lock, or the
 * run that it is waiting for, may use them. */
#ifndef INCR_LOOP_MIRROR_H
#define INCR_LOOP_MIRROR_H

#include "codelets/kit/loop/ranges.h"

#include <starpu_incremental.h>

#include <semaphore.h>

/* Some of an array. Whoever uses it counts from `base`, which is before `bytes.start` if a halo
 * reaches beyond the start of the array. */
struct incr_part {
    uintptr_t base;
    struct incr_bytes bytes;
};

struct incr_mirror {
    struct incr_mirror *next; /* less recently used */
    unsigned node;
    struct incr_part part;
    uintptr_t memory;         /* on the node; it starts with `part.base` */
    struct incr_ranges valid; /* what is up to date here */
    struct incr_ranges newer; /* of that, what is out of date in main memory */
    bool is_in_use;
};

/* ---- Before a run; these wait ---- */

/* From now on, no mirror is in use until it is reserved. */
void incr_mirrors_begin(void);

/* A mirror on `node` that holds `needed`, or else a new one that holds `wished`. Mirrors that are
 * not in use make way, so that all fit in `limit_bytes`. NULL if there is no room. */
struct incr_mirror *incr_mirror_reserve(unsigned node, struct incr_part needed,
                                        struct incr_part wished, double limit_bytes);

/* Drops mirrors that are not in use, until those on `node` fit in `limit_bytes`. */
bool incr_mirrors_shrink(unsigned node, double limit_bytes);

/* Brings home and frees the mirrors that have some of `bytes`. */
void incr_mirrors_drop(struct incr_bytes bytes);

/* The most recently used, from which `next` leads to the others. */
struct incr_mirror *incr_mirrors(void);

/* Copies on their way to main memory. Start with all zero, and end with incr_homecoming_wait(). */
struct incr_homecoming {
    starpu_data_handle_t handles[INCR_MAX_RANGES];
    int count;
    sem_t arrived;
};

/* Starts to copy what the mirror alone has of `bytes`. */
void incr_mirror_send_home(struct incr_mirror *mirror, struct incr_bytes bytes,
                           struct incr_homecoming *homecoming);
void incr_homecoming_wait(struct incr_homecoming *homecoming);

/* `bytes` are about to be written elsewhere. */
void incr_mirror_forget(struct incr_mirror *mirror, struct incr_bytes bytes);

/* ---- In a run; these do not wait ---- */

/* Fills `handles`, and returns their number. A task on the mirror's node that reads them all brings
 * `bytes` up to date there, for itself and for the tasks after it. The caller unregisters them. */
int incr_mirror_fill(struct incr_mirror *mirror, struct incr_bytes bytes,
                     starpu_data_handle_t handles[INCR_MAX_RANGES]);

/* A task is about to write `bytes` in the mirror. */
void incr_mirror_write(struct incr_mirror *mirror, struct incr_bytes bytes);

/* A handle of main memory, with no implicit dependencies: loops order every access themselves. */
starpu_data_handle_t incr_register_bytes(struct incr_bytes bytes);

#endif
