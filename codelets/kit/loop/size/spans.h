/* A set of units, held as spans in ascending order that do not touch. */
#ifndef INCR_LOOP_SPANS_H
#define INCR_LOOP_SPANS_H

#include <stdint.h>

enum {
    /* The pieces that stay on devices between runs. Any more are sent again in each run. */
    INCR_MAX_PARCELS = 256
};

struct incr_span {
    uint64_t first;
    uint64_t units;
};

/* All zero: the empty set. Each parcel can part one span in two. */
struct incr_spans {
    struct incr_span spans[INCR_MAX_PARCELS + 1];
    int count;
    uint64_t units;
};

/* `span` must be wholly outside the set. */
void incr_spans_add(struct incr_spans *set, struct incr_span span);

/* `span` must be wholly inside the set. */
void incr_spans_remove(struct incr_spans *set, struct incr_span span);

#endif
