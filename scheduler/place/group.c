#include "scheduler/place/group.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/place/constants.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROUPS = INCR_MAX_CLASSES + 1024
};

struct incr_group *incr_group_of(struct incr_planner *planner, struct incr_class *class,
                                 const struct incr_eligibility *eligibility)
{
    struct incr_group **list = &planner->groups[class->index];
    for (struct incr_group *group = *list; group; group = group->next_of_class)
        if (memcmp(&group->eligibility, eligibility, sizeof *eligibility) == 0)
            return group;
    if (planner->group_count == MOST_GROUPS)
        return NULL;

    const struct incr_machine *machine = planner->machine;
    struct incr_group *group =
        calloc(1, sizeof *group + machine->node_count * sizeof(struct incr_queue) +
                      machine->device_count * sizeof(struct incr_standing));
    if (!group)
        return NULL;
    group->class = class;
    group->eligibility = *eligibility;
    group->standings = (struct incr_standing *)&group->queues[machine->node_count];
    group->next_of_class = *list;
    *list = group;
    planner->group_count++;
    INCR_EACH_BIT (d, eligibility->devices)
        class->codelet->usage[d].eligible = true;
    return group;
}

void incr_groups_destroy(struct incr_planner *planner)
{
    for (int i = 0; i < INCR_MAX_CLASSES; i++)
        while (planner->groups[i]) {
            struct incr_group *group = planner->groups[i];
            planner->groups[i] = group->next_of_class;
            free(group);
        }
}

void incr_group_join(struct incr_planner *planner, struct incr_group *group, struct incr_task *task)
{
    task->group = group;
    group->unplaced++;
    group->unplaced_work += task->deferred ? 0 : incr_effort(task);
    if (!group->active) {
        group->active = true;
        group->next_active = planner->active;
        planner->active = group;
    }
}

void incr_group_leave(struct incr_task *task)
{
    struct incr_group *group = task->group;
    group->unplaced--;
    group->unplaced_work -= task->deferred ? 0 : incr_effort(task);
    if (!group->unplaced)
        group->unplaced_work = 0; /* whatever rounding has left */
}

void incr_group_enqueue(struct incr_planner *planner, struct incr_task *task)
{
    struct incr_group *group = task->group;
    task->state = INCR_TASK_READY;
    incr_queue_insert(&group->queues[task->queue], task);
    group->filled_queues |= INCR_BIT(task->queue);
    group->ready++;
    planner->ready++;
    planner->partial_ready += group->eligibility.partial != 0;
}

void incr_group_dequeue(struct incr_planner *planner, struct incr_task *task)
{
    struct incr_group *group = task->group;
    incr_queue_remove(&group->queues[task->queue], task);
    if (!group->queues[task->queue].count)
        group->filled_queues &= ~INCR_BIT(task->queue);
    group->ready--;
    planner->ready--;
    planner->partial_ready -= group->eligibility.partial != 0;
}

static const struct incr_cell *cell_on(const struct incr_group *group, int device)
{
    return incr_cell_of(group->class, device, group->class->forecasts[device].implementation);
}

/* Cores keep their speed, so if their times vary, it is the tasks that differ. */
static void judge_on_cores(const struct incr_planner *planner, struct incr_group *group)
{
    group->uneven = group->brief = false;
    INCR_EACH_BIT (d, group->devices & ~planner->accelerators) {
        const struct incr_average *rate = &cell_on(group, d)->rate;
        group->uneven |= rate->spread > UNEVEN_SPREAD || rate->mean > SLOW_RATIO * rate->lowest;
        group->brief |= rate->samples && rate->mean * group->class->work < LAUNCH_US;
    }
}

double incr_group_fluid_us_per_work(const struct incr_planner *planner,
                                    const struct incr_group *group, uint32_t devices)
{
    const double work = group->class->work;
    double speed = 0;
    /* Transfers overlap kernels, so a device goes at the pace of the slower of the two. */
    INCR_EACH_BIT (d, devices)
        speed +=
            planner->sites[d].members / fmax(incr_group_time_us(planner, group, d, work) / work,
                                             group->standings[d].move_us_per_work);
    return 1 / speed;
}

void incr_group_refresh(const struct incr_planner *planner, struct incr_group *group)
{
    const struct incr_forecast *forecasts = incr_forecasts_of(planner->knowledge, group->class);
    const uint64_t version = group->class->version + planner->memberships;
    if (group->version == version)
        return;
    group->version = version;
    group->devices = group->eligibility.devices & planner->devices;
    if (!group->devices)
        return; /* its workers have left, so it waits for others with the figures it had */

    const double work = group->class->work;
    group->best_us_per_work = INFINITY;
    INCR_EACH_BIT (d, group->devices) {
        const double rate = incr_group_time_us(planner, group, d, work) / work;
        if (rate < group->best_us_per_work) {
            group->best_us_per_work = rate;
            group->best_device = d;
        }
    }
    group->fluid_us_per_work = incr_group_fluid_us_per_work(planner, group, group->devices);
    group->guessed = forecasts[group->best_device].basis == INCR_BASIS_GUESS;
    judge_on_cores(planner, group);

    /* In a dear stretch of uneven work, the rest is more likely to be like the whole so far. */
    const struct incr_cell *best = cell_on(group, group->best_device);
    group->level =
        group->uneven && best->time_us ? fmin(1, best->time_us / best->work / best->rate.mean) : 1;
}

void incr_groups_prune(struct incr_planner *planner)
{
    for (struct incr_group **link = &planner->active; *link;) {
        struct incr_group *group = *link;
        if (group->unplaced) {
            link = &group->next_active;
        } else {
            group->active = false;
            *link = group->next_active;
        }
    }
}

bool incr_group_admits(const struct incr_planner *planner, const struct incr_group *group,
                       int worker)
{
    const struct incr_eligibility *eligibility = &group->eligibility;
    const uint32_t device = INCR_BIT(planner->machine->workers[worker].device);
    if (eligibility->partial & device)
        return eligibility->workers[worker / 64] >> worker % 64 & 1;
    return eligibility->devices & device;
}
