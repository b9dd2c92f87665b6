#include "tests/replay/bus.h"

#include <math.h>
#include <stdlib.h>

/* A copy's latency, as the bytes that would take as long on a usual bus. */
static const double LATENCY_BYTES = 60e3;

/* Drops finished copies, and sets going the first on each link. */
static void settle(struct bus *bus)
{
    uint32_t busy[32] = {0};
    int kept = 0;
    bus->moving = 0;
    for (int i = 0; i < bus->count; i++) {
        struct bus_copy copy = bus->copies[i];
        if (!(copy.datum->coming >> copy.to & 1))
            continue;
        copy.moving = !(busy[copy.from] >> copy.to & 1);
        busy[copy.from] |= 1U << copy.to;
        bus->moving += copy.moving;
        bus->copies[kept++] = copy;
    }
    bus->count = kept;
}

void bus_fetch(struct bus *bus, struct bus_datum *datum, int node)
{
    if ((datum->valid | datum->coming) >> node & 1)
        return;
    datum->coming |= 1U << node;
    bus->moved_bytes += datum->bytes;
    struct bus_copy *copies = realloc(bus->copies, (bus->count + 1) * sizeof *copies);
    if (!copies)
        abort();
    bus->copies = copies;
    copies[bus->count++] = (struct bus_copy){.datum = datum,
                                             .from = __builtin_ctz(datum->valid),
                                             .to = node,
                                             .left_bytes = datum->bytes + LATENCY_BYTES};
    settle(bus);
}

void bus_write(struct bus *bus, struct bus_datum *datum, int node)
{
    datum->valid = 1U << node;
    datum->coming = 0;
    settle(bus);
}

double bus_next_us(const struct bus *bus)
{
    double least_bytes = INFINITY;
    for (int i = 0; i < bus->count; i++)
        if (bus->copies[i].moving)
            least_bytes = fmin(least_bytes, bus->copies[i].left_bytes);
    return bus->count ? least_bytes * bus->moving / bus->bytes_per_us : INFINITY;
}

void bus_advance(struct bus *bus, double elapsed_us)
{
    for (struct bus_copy *copy = bus->copies; copy < bus->copies + bus->count; copy++) {
        if (copy->moving)
            copy->left_bytes -= elapsed_us * bus->bytes_per_us / bus->moving;
        if (copy->left_bytes < 1) {
            copy->datum->coming &= ~(1U << copy->to);
            copy->datum->valid |= 1U << copy->to;
        }
    }
    settle(bus);
}
