#include "codelets/kit/loop/keep.h"

#include "codelets/kit/loop/layout.h"
#include "codelets/kit/loop/roster.h"

bool incr_loop_keeps(const struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++)
        if (incr_is_kept(&loop->spec.arrays[i]))
            return true;
    return false;
}

/* A mirror has room for as many units as it may, so that it outlasts moves of the split. */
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
    return incr_mirror_reserve(worker->node, part, incr_part_of_span(loop, array, wished),
                               incr_roster_mirror_limit_bytes(worker));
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
            worker->mirrors[i] = incr_is_kept(array) ? reserve(loop, device, i) : NULL;
            /* `passing_bytes` leaves out a shared array that is kept. */
            has_room &= is_split || !incr_is_kept(array) || worker->mirrors[i];
        }
    }
    return incr_mirrors_shrink(worker->node, incr_roster_mirror_limit_bytes(worker)) && has_room;
}

/* A mirror that another loop made may be far larger than this one needs, and StarPU would wait for
 * ever for that memory. The device then starts afresh. */
static void reserve_all(const struct incr_loop *loop, int device)
{
    if (try_to_reserve(loop, device))
        return;
    incr_mirrors_begin();
    incr_mirrors_shrink(loop->workers[device].node, 0);
    try_to_reserve(loop, device);
}

/* The units whose part of `array` is used in `mirror` and nowhere else. */
static struct incr_span units_in(const struct incr_loop *loop, int array,
                                 const struct incr_mirror *mirror)
{
    for (int d = 0; d < loop->device_count; d++)
        if (loop->workers[d].mirrors[array] == mirror)
            return incr_sizer_share(loop->sizer, d);
    return (struct incr_span){0};
}

static void exchange(const struct incr_loop *loop, int array, struct incr_mirror *mirror,
                     struct incr_homecoming *homecoming)
{
    const struct incr_span own = units_in(loop, array, mirror);
    const uint64_t end = own.first + own.units;
    const struct incr_span others[] = {{0, own.first}, {end, loop->units - end}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        const struct incr_bytes bytes = incr_part_of_span(loop, array, others[i]).bytes;
        if (!incr_bytes_overlap(bytes, mirror->part.bytes))
            continue;
        if (incr_is_read(&loop->spec.arrays[array]))
            incr_mirror_send_home(mirror, bytes, homecoming);
        if (incr_is_written(&loop->spec.arrays[array]))
            incr_mirror_forget(mirror, bytes);
    }
}

void incr_keep_begin_run(struct incr_loop *loop)
{
    incr_mirrors_begin();
    for (int d = 0; d < loop->device_count; d++)
        reserve_all(loop, d);
    struct incr_homecoming homecoming = {0};
    for (struct incr_mirror *mirror = incr_mirrors(); mirror; mirror = mirror->next)
        for (int i = 0; i < loop->array_count; i++)
            exchange(loop, i, mirror, &homecoming);
    incr_homecoming_wait(&homecoming);
}

void incr_keep_fetch(struct incr_bytes bytes, bool is_written)
{
    incr_mirrors_begin();
    struct incr_homecoming homecoming = {0};
    for (struct incr_mirror *mirror = incr_mirrors(); mirror; mirror = mirror->next) {
        incr_mirror_send_home(mirror, bytes, &homecoming);
        if (is_written)
            incr_mirror_forget(mirror, bytes);
    }
    incr_homecoming_wait(&homecoming);
}

void incr_keep_end(const struct incr_loop *loop)
{
    for (int i = 0; i < loop->array_count; i++) {
        if (incr_is_kept(&loop->spec.arrays[i]))
            incr_mirrors_drop(loop->extents[i]);
        else
            incr_keep_fetch(loop->extents[i], false);
    }
}
