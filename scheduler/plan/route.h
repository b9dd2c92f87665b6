/* Which tasks go straight to a core's queue, with nothing priced or placed. The plan writes this
 * under the lock, and any thread reads it without. */
#ifndef INCR_PLAN_ROUTE_H
#define INCR_PLAN_ROUTE_H

#include "scheduler/cores/cores.h"

enum {
    INCR_BRIEF_PRINTS = 2048
};

/* All zero knows of no worker. */
struct incr_routes {
    _Alignas(64) _Atomic uint32_t cores, accelerators; /* masks of the devices with a member */
    _Atomic bool uneven;     /* cores differ in speed, and tasks are long enough for it to matter */
    _Atomic bool only_brief; /* tasks are too brief to be worth a plan */
    _Atomic uint32_t brief[INCR_BRIEF_PRINTS]; /* a cache of prints */
    /* Under the lock: means over the cores' recent tasks, and how many those stand for. */
    _Alignas(64) double task_us, bytes, tasks;
};

void incr_routes_set_devices(struct incr_routes *routes, const struct incr_machine *machine,
                             uint32_t devices);

/* Learns from a task that ended on `device`, and that stands for `tasks` like it. */
void incr_routes_learn(struct incr_routes *routes, const struct incr_machine *machine,
                       const struct incr_task *task, int device, int tasks);

bool incr_routes_is_brief(const struct incr_routes *routes, uint32_t print);
bool incr_routes_to_cores(const struct incr_routes *routes, const struct incr_task *task);

#endif
