#include "codelets/kit/loop/room.h"

#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/reduce.h"

#include <math.h>

/* Of what shared and reduced arrays leave of a device's memory. Two pieces pass through at a time,
 * and a third may be copied for its kernel. */
static const double PIECE_OF_MEMORY = 1.0 / 8, KEPT_OF_MEMORY = 0.6;

/* A question about some arrays of some loops. */
struct demand {
    const struct incr_loop *loop;
    const struct incr_loop *all; /* if set, it is about the kept arrays of `loop` and its peers */
    const struct incr_loop_worker *device;
};

static bool is_peer(const struct incr_loop *loop, const struct incr_loop *other)
{
    return other->sizer && incr_sizer_are_peers(loop->sizer, other->sizer);
}

/* Whether no other use of a kept array needs more of it than this one, nor as much and sooner. */
static bool is_largest_use(const struct demand *demand, const struct incr_loop *loop, int array)
{
    const struct incr_loop_array *self = &loop->spec.arrays[array];
    const size_t reach = incr_is_split(self) ? loop->spec.halos[array] : SIZE_MAX;
    bool is_later = false;
    for (const struct incr_loop *other = demand->all; other; other = other->next) {
        for (int i = 0; is_peer(loop, other) && i < other->array_count; i++) {
            const struct incr_loop_array *use = &other->spec.arrays[i];
            const size_t its_reach = incr_is_split(use) ? other->spec.halos[i] : SIZE_MAX;
            is_later |= use == self;
            if (use->data == self->data && incr_is_kept(use) &&
                (its_reach > reach || (its_reach == reach && !is_later)))
                return false;
        }
    }
    return true;
}

/* Of the split arrays with `units`, or else of the others. Infinite if one is too large for a
 * single allocation. */
static double bytes_in_loop(const struct demand *demand, const struct incr_loop *loop,
                            bool of_split, uint64_t units)
{
    double total = 0;
    for (int i = 0; i < loop->array_count; i++) {
        const struct incr_loop_array *array = &loop->spec.arrays[i];
        if (incr_is_split(array) != of_split ||
            (demand->all && !(incr_is_kept(array) && is_largest_use(demand, loop, i))))
            continue;
        const double bytes = incr_is_reduced(array) ? (double)incr_partial_bytes(demand->device, i)
                                                    : incr_most_bytes(loop, i, units);
        if (bytes > demand->device->buffer_bytes)
            return INFINITY;
        total += bytes;
    }
    return total;
}

static double bytes_of(const struct demand *demand, bool of_split, uint64_t units)
{
    if (!demand->all)
        return bytes_in_loop(demand, demand->loop, of_split, units);
    double total = 0;
    for (const struct incr_loop *loop = demand->all; loop; loop = loop->next)
        total += is_peer(demand->loop, loop) ? bytes_in_loop(demand, loop, of_split, units) : 0;
    return total;
}

static uint64_t most_units(const struct demand *demand, double limit_bytes)
{
    uint64_t fitting = 0, too_many = demand->loop->units;
    if (bytes_of(demand, true, too_many) <= limit_bytes)
        return too_many;
    while (too_many - fitting > 1) {
        const uint64_t middle = fitting + (too_many - fitting) / 2;
        *(bytes_of(demand, true, middle) <= limit_bytes ? &fitting : &too_many) = middle;
    }
    return fitting;
}

uint64_t incr_room_for_piece(const struct incr_loop *loop, struct incr_loop_worker *device)
{
    const struct demand demand = {.loop = loop, .device = device};
    const double fixed_bytes = bytes_of(&demand, false, 0);
    const double spare_bytes = device->memory_bytes - fixed_bytes;
    uint64_t units = spare_bytes >= 0 ? most_units(&demand, PIECE_OF_MEMORY * spare_bytes) : 0;
    if (units == 0 && INCR_DEVICE_DEPTH * bytes_of(&demand, true, 1) <= spare_bytes)
        units = 1;
    device->passing_bytes = fixed_bytes + (INCR_DEVICE_DEPTH + 1) * bytes_of(&demand, true, units);
    for (int i = 0; i < loop->array_count; i++)
        if (incr_is_kept(&loop->spec.arrays[i]) && !incr_is_split(&loop->spec.arrays[i]))
            device->passing_bytes -= (double)loop->spec.arrays[i].bytes;
    return units;
}

static bool keeps_split_array(const struct incr_loop *all, const struct incr_loop *loop)
{
    for (const struct incr_loop *other = all; other; other = other->next)
        for (int i = 0; is_peer(loop, other) && i < other->array_count; i++)
            if (incr_is_kept(&other->spec.arrays[i]) && incr_is_split(&other->spec.arrays[i]))
                return true;
    return false;
}

static uint64_t find_room(const struct incr_loop *all, const struct incr_loop *loop, int device)
{
    const struct incr_loop_worker *worker = &loop->workers[device];
    const struct demand demand = {loop, all, worker};
    const double spare_bytes = worker->memory_bytes - bytes_of(&demand, false, 0);
    double limit_bytes = KEPT_OF_MEMORY * spare_bytes;
    for (const struct incr_loop *other = all; other; other = other->next)
        if (is_peer(loop, other))
            limit_bytes = fmin(limit_bytes, spare_bytes - other->workers[device].passing_bytes);
    const uint64_t units = limit_bytes >= 0 ? most_units(&demand, limit_bytes) : 0;
    return units < loop->units && units > worker->grain_units ? units - units % worker->grain_units
                                                              : units;
}

void incr_room_share_out(struct incr_loop *all, const struct incr_loop *loop)
{
    for (int d = 0; d < loop->device_count && keeps_split_array(all, loop); d++) {
        const uint64_t units = find_room(all, loop, d);
        incr_sizer_set_room(loop->sizer, d, units);
        for (struct incr_loop *other = all; other; other = other->next)
            if (is_peer(loop, other))
                other->workers[d].room_units = units;
    }
}
