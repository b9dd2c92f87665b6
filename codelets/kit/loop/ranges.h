/* Sets of addresses. */
#ifndef INCR_LOOP_RANGES_H
#define INCR_LOOP_RANGES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    INCR_MAX_RANGES = 40
};

/* Empty unless `start` is below `end`. */
struct incr_bytes {
    uintptr_t start, end;
};

/* In ascending order, and none touches another. All zero: the empty set. */
struct incr_ranges {
    struct incr_bytes of[INCR_MAX_RANGES];
    int count;
};

static inline bool incr_bytes_are_empty(struct incr_bytes bytes)
{
    return bytes.start >= bytes.end;
}

static inline struct incr_bytes incr_bytes_common(struct incr_bytes a, struct incr_bytes b)
{
    return (struct incr_bytes){a.start > b.start ? a.start : b.start,
                               a.end < b.end ? a.end : b.end};
}

static inline bool incr_bytes_overlap(struct incr_bytes a, struct incr_bytes b)
{
    return !incr_bytes_are_empty(incr_bytes_common(a, b));
}

/* Each makes the set one range longer at most, for which there must be room. */
void incr_ranges_add(struct incr_ranges *set, struct incr_bytes bytes);
void incr_ranges_remove(struct incr_ranges *set, struct incr_bytes bytes);

#endif
