/* The replay's memory: where each datum is, and the copies under way. */
#ifndef INCR_TESTS_REPLAY_BUS_H
#define INCR_TESTS_REPLAY_BUS_H

#include <stdbool.h>
#include <stdint.h>

struct bus_datum {
    double bytes;
    uint32_t valid, coming; /* masks of memory nodes */
};

struct bus_copy {
    struct bus_datum *datum;
    int from, to;
    double left_bytes;
    bool moving; /* it is the first on its link */
};

struct bus {
    double bytes_per_us, moved_bytes;
    struct bus_copy *copies;
    int count, moving;
};

/* Starts a copy to `node`, unless the datum is there or on its way. */
void bus_fetch(struct bus *bus, struct bus_datum *datum, int node);

/* `node` now has the only valid copy, and copies under way are dropped. */
void bus_write(struct bus *bus, struct bus_datum *datum, int node);

/* Until the next copy ends; infinite if there is none. */
double bus_next_us(const struct bus *bus);
void bus_advance(struct bus *bus, double elapsed_us);

#endif
