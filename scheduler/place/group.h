/* Groups of interchangeable tasks: their queues, and their speed on this context's devices. */
#ifndef INCR_PLACE_GROUP_H
#define INCR_PLACE_GROUP_H

#include "scheduler/place/state.h"

/* Finds or adds the group. Returns NULL without memory, or if there are too many. */
struct incr_group *incr_group_of(struct incr_planner *planner, struct incr_class *class,
                                 const struct incr_eligibility *eligibility);
void incr_groups_destroy(struct incr_planner *planner);

/* An unplaced task counts towards its group's remaining work between these two calls. */
void incr_group_join(struct incr_planner *planner, struct incr_group *group,
                     struct incr_task *task);
void incr_group_leave(struct incr_task *task);

/* Moves a task that has joined into or out of the queue `task->queue`. */
void incr_group_enqueue(struct incr_planner *planner, struct incr_task *task);
void incr_group_dequeue(struct incr_planner *planner, struct incr_task *task);

/* Brings the derived fields up to date. */
void incr_group_refresh(const struct incr_planner *planner, struct incr_group *group);
/* Drops groups with no unplaced task from the active list. */
void incr_groups_prune(struct incr_planner *planner);

bool incr_group_admits(const struct incr_planner *planner, const struct incr_group *group,
                       int worker);

/* The time that `effort` of the group's work occupies a worker of `device`, transfers aside. */
static inline double incr_group_time_us(const struct incr_planner *planner,
                                        const struct incr_group *group, int device, double effort)
{
    return group->class->forecasts[device].us_per_work * effort +
           planner->machine->devices[device].overhead.mean;
}

/* The time for a unit of its work, if all the workers of `devices` could share one task. */
double incr_group_fluid_us_per_work(const struct incr_planner *planner,
                                    const struct incr_group *group, uint32_t devices);

#endif
