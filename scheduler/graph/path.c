#include "scheduler/graph/path.h"

/* Workers report brief tasks late, so a path may end after a task that is reported later began. */
static const struct incr_path *longer(const struct incr_path *path, const struct incr_path *other,
                                      double start_us)
{
    return other->length_us > path->length_us && other->end_us <= start_us ? other : path;
}

const struct incr_path *incr_trail_longest(const struct incr_trail *trail, bool writes,
                                           double start_us, const struct incr_path *path)
{
    path = longer(path, &trail->written, start_us);
    return writes ? longer(path, &trail->read, start_us) : path;
}

void incr_trail_note(struct incr_trail *trail, bool writes, const struct incr_path *path)
{
    if (writes && path->end_us >= trail->written.end_us) {
        trail->written = *path;
        trail->read.length_us = 0;
    } else if (!writes && path->length_us > trail->read.length_us) {
        trail->read = *path;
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
