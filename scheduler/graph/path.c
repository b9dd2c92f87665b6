#include "scheduler/graph/path.h"

/* A path that ended after the task began cannot have led to it. */
static const struct incr_path *longer(const struct incr_path *path, const struct incr_path *other,
                                      double start_us)
{
    return other->length_us > path->length_us && other->end_us <= start_us ? other : path;
}

/* Commuting uses count as writes, in the order that they took. */
const struct incr_path *incr_trail_longest(const struct incr_trail *trail, enum incr_order order,
                                           double start_us, const struct incr_path *path)
{
    if (order == INCR_ORDER_NONE)
        return path;
    path = longer(path, &trail->written, start_us);
    return order == trail->shared_order ? path : longer(path, &trail->shared, start_us);
}

void incr_trail_note(struct incr_trail *trail, enum incr_order order, const struct incr_path *path)
{
    if (order == INCR_ORDER_WRITE || order == INCR_ORDER_COMMUTE) {
        if (path->end_us >= trail->written.end_us)
            *trail = (struct incr_trail){.written = *path};
    } else if (order != INCR_ORDER_NONE) {
        if (trail->shared_order && order != trail->shared_order)
            trail->written = trail->shared;
        if (path->length_us > trail->shared.length_us)
            trail->shared = *path;
        trail->shared_order = order;
    }
}

void incr_path_extend(struct incr_path *path, struct incr_path_part task, double end_us)
{
    path->length_us += task.time_us;
    path->end_us = end_us;
    struct incr_path_part *least = path->parts;
    for (struct incr_path_part *part = path->parts; part < path->parts + INCR_PATH_PARTS; part++) {
        if (!part->tasks || part->codelet == task.codelet) {
            task.time_us += part->time_us;
            task.tasks += part->tasks;
            task.cold |= part->cold;
            *part = task;
            return;
        }
        least = part->time_us < least->time_us ? part : least;
    }
    /* Even for a shorter task: a codelet that comes late may still add up to the most. */
    *least = task;
}
