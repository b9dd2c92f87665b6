/* The critical path as it was measured: the longest chain of finished tasks, each of which
 * waited for the one before. A chain's tasks never overlap in time, so it cannot outlast the run.
 */
#ifndef INCR_GRAPH_PATH_H
#define INCR_GRAPH_PATH_H

#include "scheduler/graph/task.h"

/* Beyond this many codelets on a path, the least is no longer told apart. */
enum {
    INCR_PATH_PARTS = 6
};

struct incr_path_part {
    double time_us;
    uint32_t tasks; /* 0 for an unused part */
    uint16_t codelet;
    bool cold; /* it holds the codelet's first task on an accelerator */
};

/* Time in which a worker, or a path, ran no task. */
struct incr_waits {
    double transfer_us, submission_us, overhead_us;
};

/* What makes one task wait for another. */
enum incr_link_kind {
    INCR_LINK_DATA,
    INCR_LINK_DEPENDENCY, /* a declared one, or a callback that submits the next task */
    INCR_LINK_TAG,
    INCR_LINK_KINDS
};

/* All zero is a path with no task. */
struct incr_path {
    double length_us;
    double end_us; /* when its last task ended */
    struct incr_waits waits;
    uint32_t links[INCR_LINK_KINDS]; /* counts of its edges */
    float link_bytes;                /* of the datum on the latest that is made by data */
    struct incr_path_part parts[INCR_PATH_PARTS];
};

/* The longest paths that end in a datum's last write, and in the reads or reductions since then. */
struct incr_trail {
    struct incr_path written, shared;
    enum incr_order shared_order;
};

/* The longer of `path` and those in `trail` that a use at `start_us` had to wait for. */
const struct incr_path *incr_trail_longest(const struct incr_trail *trail, enum incr_order order,
                                           double start_us, const struct incr_path *path);

/* `path` ends in a use of the trail's datum. */
void incr_trail_note(struct incr_trail *trail, enum incr_order order, const struct incr_path *path);

void incr_path_extend(struct incr_path *path, struct incr_path_part task, double end_us);

#endif
