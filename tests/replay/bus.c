#include "tests/replay/bus.h"

#include <math.h>
#include <stdlib.h>

static const double LATENCY_US = 10;

static double link_bytes_per_us(const struct replay *replay, const struct bus_copy *copy)
{
    return copy->from && copy->to && replay->peer_bytes_per_us ? replay->peer_bytes_per_us
                                                               : replay->bus_bytes_per_us;
}

/* How often the copy crosses the shared bus. */
static int crossings(const struct replay *replay, const struct bus_copy *copy)
{
    return copy->from && copy->to ? replay->peer_crossings : 1;
}

/* Drops finished copies, and sets going the first of the most urgent on each idle link. */
static void settle(struct bus *bus)
{
    struct bus_copy *first[REPLAY_NODES][REPLAY_NODES] = {0};
    int kept = 0, sharing = 0;
    for (int i = 0; i < bus->count; i++) {
        if (!(bus->copies[i].datum->coming >> bus->copies[i].to & 1))
            continue;
        struct bus_copy *copy = &bus->copies[kept++];
        *copy = bus->copies[i];
        struct bus_copy **slot = &first[copy->from][copy->to];
        if (*slot && !copy->bytes_per_us &&
            ((*slot)->bytes_per_us || (*slot)->urgency >= copy->urgency))
            continue;
        sharing += *slot ? 0 : crossings(bus->replay, copy);
        *slot = copy;
    }
    bus->count = kept;
    const struct replay *replay = bus->replay;
    const double host =
        replay->host_bytes_per_us ? replay->host_bytes_per_us : replay->bus_bytes_per_us;
    for (struct bus_copy *copy = bus->copies; copy < bus->copies + kept; copy++)
        if (first[copy->from][copy->to] == copy)
            copy->bytes_per_us = fmin(link_bytes_per_us(replay, copy),
                                      crossings(replay, copy) ? host / sharing : INFINITY);
}

/* Returns the bytes that first had to be written back. */
static double make_room(struct bus *bus, double bytes, int node)
{
    const double capacity_bytes = bus->replay->knowledge->machine.nodes[node].capacity_bytes;
    double written_bytes = 0;
    while (capacity_bytes && bus->used_bytes[node] + bytes > capacity_bytes) {
        struct bus_datum *victim = NULL;
        for (struct bus_datum *datum = bus->data; datum < bus->data + bus->replay->datum_count;
             datum++)
            if (datum->allocated >> node & 1 && !datum->pins[node] && !datum->coming &&
                (!victim || datum->used[node] < victim->used[node]))
                victim = datum;
        if (!victim)
            break;
        if (victim->valid == 1U << node) {
            victim->valid |= 1;
            written_bytes += victim->bytes;
        }
        victim->valid &= ~(1U << node);
        victim->allocated &= ~(1U << node);
        bus->used_bytes[node] -= victim->bytes;
    }
    return written_bytes;
}

/* Returns the delay, as the bytes that a link would carry meanwhile. */
static double allocate(struct bus *bus, struct bus_datum *datum, int node)
{
    datum->used[node] = ++bus->uses;
    if (!node || datum->allocated >> node & 1)
        return 0;
    const double before_bytes = bus->used_bytes[node],
                 written_bytes = make_room(bus, datum->bytes, node);
    const bool reused = bus->used_bytes[node] < before_bytes;
    datum->allocated |= 1U << node;
    bus->used_bytes[node] += datum->bytes;
    bus->replay->moved_bytes += written_bytes;
    return written_bytes + (reused ? 0
                                   : bus->replay->allocation_us * bus->replay->bus_bytes_per_us *
                                         fmin(1, datum->bytes / 8e6));
}

void bus_fetch(struct bus *bus, struct bus_datum *datum, int node, double urgency)
{
    const double delay_bytes = allocate(bus, datum, node);
    if (datum->valid >> node & 1)
        return;
    if (datum->coming >> node & 1) {
        for (struct bus_copy *copy = bus->copies; copy < bus->copies + bus->count; copy++)
            if (copy->datum == datum && copy->to == node && urgency > copy->urgency)
                copy->urgency = urgency;
        return;
    }
    datum->coming |= 1U << node;
    bus->replay->moved_bytes += datum->bytes;
    struct bus_copy *copies = realloc(bus->copies, (bus->count + 1) * sizeof *copies);
    if (!copies)
        abort();
    bus->copies = copies;
    const bool by_peer =
        node && datum->valid > 1 && bus->replay->peer_bytes_per_us > bus->replay->bus_bytes_per_us;
    struct bus_copy *copy = &copies[bus->count++];
    *copy = (struct bus_copy){
        datum, __builtin_ctz(datum->valid & ~(uint32_t)by_peer), node, urgency, 0, 0};
    copy->left_bytes =
        datum->bytes + delay_bytes + LATENCY_US * link_bytes_per_us(bus->replay, copy);
    settle(bus);
}

void bus_write(struct bus *bus, struct bus_datum *datum, int node)
{
    allocate(bus, datum, node);
    for (int other = 1; other < REPLAY_NODES; other++)
        if (other != node && datum->allocated >> other & 1)
            datum->used[other] = 0;
    datum->valid = 1U << node;
    if (datum->coming) {
        datum->coming = 0;
        settle(bus);
    }
}

double bus_next_us(const struct bus *bus)
{
    double next_us = INFINITY;
    for (const struct bus_copy *copy = bus->copies; copy < bus->copies + bus->count; copy++)
        if (copy->bytes_per_us)
            next_us = fmin(next_us, copy->left_bytes / copy->bytes_per_us);
    return next_us;
}

uint32_t bus_advance(struct bus *bus, double elapsed_us)
{
    uint32_t reached = 0;
    for (struct bus_copy *copy = bus->copies; copy < bus->copies + bus->count; copy++) {
        copy->left_bytes -= elapsed_us * copy->bytes_per_us;
        if (copy->left_bytes < 1) {
            copy->datum->coming &= ~(1U << copy->to);
            copy->datum->valid |= 1U << copy->to;
            reached |= 1U << copy->to;
        }
    }
    if (reached)
        settle(bus);
    return reached;
}
