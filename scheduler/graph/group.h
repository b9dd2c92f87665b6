/* The tasks of one class that the same workers can run. */
#ifndef INCR_GRAPH_GROUP_H
#define INCR_GRAPH_GROUP_H

#include "scheduler/estimate/knowledge.h"

/* The devices that can run a task. */
struct incr_ability {
    uint32_t devices;
    uint8_t implementations[INCR_MAX_DEVICES]; /* a mask for each device */
};

/* The same, worker by worker. Compared as bytes, so start from all zero. */
struct incr_eligibility {
    struct incr_ability ability;
    uint32_t partial;                        /* devices of which only some workers qualify */
    uint64_t workers[INCR_MAX_WORKERS / 64]; /* those that do; all zero unless `partial` */
};

/* What a group's tasks have shown on one device, beyond their times. */
struct incr_history {
    float slowdown; /* its time over the fastest device's, on tasks of the same moment */
};

struct incr_group {
    struct incr_class *class;
    struct incr_group *next_of_class;

    /* The plan's. */
    struct incr_group *next_planned;
    bool planned;             /* it is in that list */
    uint32_t unplaced;        /* its tasks that no worker has taken */
    double unplaced_work;     /* their work, */
    double counted_work;      /* and the part of it that the horizon includes */
    double best_us_per_work;  /* on the fastest device */
    double fluid_us_per_work; /* of the whole machine's time, on the cheapest device */
    int8_t cheapest;          /* that device, or -1 if none can run it now */
    int16_t fastest[2];       /* among the cores, and among the accelerators; or -1 */

    /* Placement's. */
    uint32_t ready;
    int lane; /* while `ready` is not 0 */
    double first_ready_us;
    uint32_t core_streak; /* its latest tasks that all ran on cores */

    struct incr_eligibility eligibility;
    struct incr_history history[]; /* by device */
};

/* All zero is an empty table. */
struct incr_groups {
    int count;
    struct incr_group *by_class[INCR_MAX_CLASSES]; /* lists */
};

/* Finds or adds the group. Returns NULL without memory, or if there are too many. */
struct incr_group *incr_group_of(struct incr_groups *groups, const struct incr_machine *machine,
                                 struct incr_class *class,
                                 const struct incr_eligibility *eligibility);
void incr_groups_destroy(struct incr_groups *groups);

static inline bool incr_group_allows(const struct incr_group *group, int device, int worker)
{
    const struct incr_eligibility *eligibility = &group->eligibility;
    return eligibility->partial ? eligibility->workers[worker / 64] >> worker % 64 & 1
                                : eligibility->ability.devices >> device & 1;
}

#endif
