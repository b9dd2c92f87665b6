/* The replay's memories and links. Copies queue on their link, those to or from main memory share
 * one bus, and a full accelerator evicts what it used least recently. */
#ifndef INCR_TESTS_REPLAY_BUS_H
#define INCR_TESTS_REPLAY_BUS_H

#include "tests/replay/replay.h"

#include <math.h>

/* A prefetch's urgency lies between these. */
#define BUS_FETCH INFINITY
#define BUS_IDLE (-1.0)

/* Sets of nodes are masks. */
struct bus_datum {
    double bytes;
    uint32_t valid, coming, allocated;
    uint64_t used[REPLAY_NODES]; /* when, on the bus's own count */
    int pins[REPLAY_NODES];
};

struct bus_copy {
    struct bus_datum *datum;
    int from, to;
    double urgency;
    double left_bytes;
    double bytes_per_us; /* 0 until it starts */
};

/* Set the first two fields, and leave the rest zero. */
struct bus {
    struct replay *replay;
    struct bus_datum *data;
    double used_bytes[REPLAY_NODES];
    uint64_t uses;
    struct bus_copy *copies;
    int count;
};

void bus_fetch(struct bus *bus, struct bus_datum *datum, int node, double urgency);
void bus_write(struct bus *bus, struct bus_datum *datum, int node);

/* The time until the next copy ends; infinite if there is none. */
double bus_next_us(const struct bus *bus);
/* Returns the nodes that a copy has reached. */
uint32_t bus_advance(struct bus *bus, double elapsed_us);

#endif
