#include "codelets/kit/loop/keep.h"

#include "codelets/kit/loop/layout.h"

#include <string.h>

enum {
    /* For each array, a run can cut a set twice and add to it once. A mirror that is in more shreds
     * than leaves room for that is dropped. */
    MAX_SHREDS = INCR_MAX_RANGES - 3 * INCR_LOOP_MAX_ARRAYS - 1
};

static struct incr_mirror *mirrors; /* the most recently used first */

bool incr_loop_keeps(const struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++)
        if (incr_is_kept(&loop->spec.arrays[i]))
            return true;
    return false;
}

static struct incr_mirror *unlist(struct incr_mirror *mirror)
{
    struct incr_mirror **link = &mirrors;
    while (*link != mirror)
        link = &(*link)->next;
    *link = mirror->next;
    return mirror;
}

/* From now on, no mirror is in use until it is reserved. */
static void begin(void)
{
    for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        mirror->is_in_use = false;
        pthread_mutex_lock(&mirror->lock);
        const bool is_torn = mirror->valid.count > MAX_SHREDS || mirror->newer.count > MAX_SHREDS;
        pthread_mutex_unlock(&mirror->lock);
        if (is_torn)
            incr_mirror_destroy(unlist(mirror));
    }
}

/* Drops mirrors that are not in use, until the others leave room for what passes through the
 * device, and for `more_bytes`. */
static bool make_room(const struct incr_loop_worker *device, double more_bytes)
{
    for (;;) {
        struct incr_mirror *oldest = NULL;
        double spare_bytes = device->memory_bytes - device->passing_bytes - more_bytes;
        for (struct incr_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
            spare_bytes -= mirror->node == device->node ? (double)incr_size_of(mirror->part) : 0;
            oldest = mirror->node == device->node && !mirror->is_in_use ? mirror : oldest;
        }
        if (spare_bytes >= 0 || !oldest)
            return spare_bytes >= 0;
        incr_mirror_destroy(unlist(oldest));
    }
}

static bool holds(struct incr_part whole, struct incr_part part)
{
    return whole.bytes.start <= part.bytes.start && part.bytes.end <= whole.bytes.end &&
           incr_size_of(part) <= part.bytes.end - whole.base;
}

static struct incr_mirror *create(const struct incr_loop_worker *device, struct incr_part part)
{
    for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        if (mirror->node == device->node && !mirror->is_in_use && holds(part, mirror->part))
            incr_mirror_destroy(unlist(mirror));
    }
    struct incr_mirror *mirror =
        make_room(device, (double)incr_size_of(part)) ? incr_mirror_create(device->id, part) : NULL;
    if (mirror && incr_mirror_allocate(mirror))
        return mirror;
    incr_mirror_destroy(mirror);
    return NULL;
}

/* A new mirror has room for as many units as it may, so that it outlasts moves of the split. */
static struct incr_mirror *reserve(const struct incr_loop *loop, int device, int array)
{
    const struct incr_loop_worker *worker = &loop->workers[device];
    struct incr_span needed = {0, loop->units}, wished = needed;
    if (incr_is_split(&loop->spec.arrays[array])) {
        needed = incr_sizer_reach(loop->sizer, device);
        if (worker->room_units < loop->units)
            wished = (struct incr_span){needed.first, worker->room_units};
    }
    const struct incr_part part = incr_part_of_span(loop, array, needed);
    if (incr_bytes_are_empty(part.bytes))
        return NULL;
    struct incr_mirror *mirror = mirrors;
    while (mirror && !(mirror->node == worker->node && holds(mirror->part, part)))
        mirror = mirror->next;
    mirror = mirror ? unlist(mirror) : create(worker, incr_part_of_span(loop, array, wished));
    if (mirror) {
        mirror->is_in_use = true;
        mirror->next = mirrors;
        mirrors = mirror;
    }
    return mirror;
}

/* Returns whether the mirrors leave room for what passes through the device. */
static bool try_to_reserve(const struct incr_loop *loop, int device)
{
    struct incr_loop_worker *worker = &loop->workers[device];
    bool has_room = true;
    /* Shared arrays go first, since a split one may be the same and fit in its mirror. */
    for (int is_split = 0; is_split <= 1; is_split++) {
        for (int i = 0; i < loop->array_count; i++) {
            const struct incr_loop_array *array = &loop->spec.arrays[i];
            if (incr_is_split(array) != is_split)
                continue;
            worker->kept[i] = incr_is_kept(array) ? reserve(loop, device, i) : NULL;
            /* `passing_bytes` leaves out a shared array that is kept. */
            has_room &= is_split || !incr_is_kept(array) || worker->kept[i];
        }
    }
    return make_room(worker, 0) && has_room;
}

/* A mirror that another loop made may be far larger than this one needs, and a piece must have all
 * its mirrors at once. The device then starts afresh. */
static void reserve_all(const struct incr_loop *loop, int device)
{
    if (try_to_reserve(loop, device))
        return;
    for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
        next = mirror->next;
        if (mirror->node == loop->workers[device].node)
            incr_mirror_destroy(unlist(mirror));
    }
    try_to_reserve(loop, device);
}

/* The units whose part of `array` is used in `mirror` and nowhere else. */
static struct incr_span units_in(const struct incr_loop *loop, int array,
                                 const struct incr_mirror *mirror)
{
    for (int d = 0; d < loop->device_count; d++)
        if (loop->workers[d].kept[array] == mirror)
            return incr_sizer_share(loop->sizer, d);
    return (struct incr_span){0};
}

static void exchange(const struct incr_loop *loop, int array, struct incr_mirror *mirror)
{
    const struct incr_span own = units_in(loop, array, mirror);
    const uint64_t end = own.first + own.units;
    const struct incr_span others[] = {{0, own.first}, {end, loop->units - end}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        const struct incr_bytes bytes = incr_part_of_span(loop, array, others[i]).bytes;
        if (!incr_bytes_overlap(bytes, mirror->part.bytes))
            continue;
        if (incr_is_read(&loop->spec.arrays[array]))
            incr_mirror_send_home(mirror, bytes, NULL);
        if (incr_is_written(&loop->spec.arrays[array]))
            incr_mirror_forget(mirror, bytes);
    }
}

void incr_keep_begin_run(struct incr_loop *loop, bool uses_devices)
{
    begin();
    for (int d = 0; d < loop->device_count && incr_loop_keeps(loop); d++) {
        memset(loop->workers[d].kept, 0, sizeof loop->workers[d].kept);
        if (uses_devices)
            reserve_all(loop, d);
    }
    for (struct incr_mirror *mirror = mirrors; mirror; mirror = mirror->next)
        for (int i = 0; i < loop->array_count; i++)
            if (incr_bytes_overlap(loop->extents[i], mirror->part.bytes))
                exchange(loop, i, mirror);
}

void incr_keep_fetch(struct incr_bytes bytes, bool is_written)
{
    begin();
    for (struct incr_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        incr_mirror_send_home(mirror, bytes, NULL);
        if (is_written)
            incr_mirror_forget(mirror, bytes);
    }
}

void incr_keep_end(const struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++) {
        incr_keep_fetch(loop->extents[i], false);
        for (struct incr_mirror *mirror = mirrors, *next; mirror; mirror = next) {
            next = mirror->next;
            if (incr_is_kept(&loop->spec.arrays[i]) &&
                incr_bytes_overlap(mirror->part.bytes, loop->extents[i]))
                incr_mirror_destroy(unlist(mirror));
        }
    }
}
