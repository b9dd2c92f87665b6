#include "scheduler/plan/route.h"

#include "scheduler/cores/constants.h"
#include "scheduler/plan/constants.h"

#include <math.h>

enum {
    RECENT_TASKS = 256,
    /* Accelerators have left a group once every core has run this many of its tasks in a row. */
    STREAK = 4,
    /* One thread plans for all, so with so many cores a task has to be twice as long to be worth
     * it. */
    PLANNED_CORES = 128
};

/* Every thread reads these for every task, so they are written only when they change. */
#define PUBLISH(field, value)                                                                      \
    do {                                                                                           \
        if (atomic_load_explicit(&(field), memory_order_relaxed) != (value))                       \
            atomic_store_explicit(&(field), value, memory_order_relaxed);                          \
    } while (0)

static bool is_uneven(const struct incr_machine *machine, uint32_t cores)
{
    bool uneven = false;
    INCR_EACH_BIT (d, cores)
        uneven |= machine->devices[d].slow_workers ||
                  machine->devices[d].core_kind != machine->devices[__builtin_ctz(cores)].core_kind;
    return uneven;
}

void incr_routes_set_devices(struct incr_routes *routes, const struct incr_machine *machine,
                             uint32_t devices)
{
    routes->cores = devices & ~machine->accelerators;
    routes->accelerators = devices & machine->accelerators;
    routes->uneven = is_uneven(machine, routes->cores);
}

/* All cores can run it, and have one way to do so. */
static bool suits_all(const struct incr_ability *ability, uint32_t cores)
{
    if (!cores || cores & ~ability->devices)
        return false;
    const uint8_t usable = ability->implementations[__builtin_ctz(cores)];
    return !(usable & (usable - 1));
}

/* An accelerator that is only held up, as by its first call, has not left the group. */
static bool stays_on_cores(const struct incr_routes *routes, const struct incr_group *group,
                           int core_count)
{
    INCR_EACH_BIT (d, group->eligibility.ability.devices & routes->accelerators)
        if (group->core_streak < (uint32_t)(STREAK * core_count) ||
            !group->class->codelet->usage[d].refusal || incr_cell_of(group->class, d, 0)->running)
            return false;
    return !group->eligibility.partial && suits_all(&group->eligibility.ability, routes->cores);
}

void incr_routes_learn(struct incr_routes *routes, const struct incr_machine *machine,
                       const struct incr_task *task, int device, int tasks)
{
    struct incr_group *group = task->group;
    const bool core = !machine->devices[device].accelerator;
    const double time_us = group->class->forecasts[device].us_per_work * incr_effort(task);
    int core_count = 0;
    INCR_EACH_BIT (d, routes->cores)
        core_count += machine->devices[d].workers;
    const double brief_us = PLANNED_US * (1 + (double)core_count / PLANNED_CORES);

    group->core_streak = core ? group->core_streak + (group->core_streak < UINT32_MAX) : 0;
    _Atomic uint32_t *entry = &routes->brief[task->print % INCR_BRIEF_PRINTS];
    const bool contested = group->eligibility.ability.devices & routes->accelerators;
    if (core && time_us < (contested ? BRIEF_US : brief_us) &&
        stays_on_cores(routes, group, core_count))
        PUBLISH(*entry, task->print);
    else if (incr_routes_is_brief(routes, task->print))
        *entry = 0;
    if (!core)
        return;

    routes->tasks = fmin(routes->tasks + tasks, RECENT_TASKS);
    const double bytes = task->anchor < 0 ? 0 : task->uses[task->anchor].bytes;
    routes->task_us += (time_us - routes->task_us) * tasks / routes->tasks;
    routes->bytes += (bytes - routes->bytes) * tasks / routes->tasks;
    PUBLISH(routes->only_brief, routes->task_us < brief_us);
    PUBLISH(routes->uneven, routes->task_us >= brief_us && is_uneven(machine, routes->cores));
}

bool incr_routes_is_brief(const struct incr_routes *routes, uint32_t print)
{
    return print && atomic_load_explicit(&routes->brief[print % INCR_BRIEF_PRINTS],
                                         memory_order_relaxed) == print;
}

bool incr_routes_to_cores(const struct incr_routes *routes, const struct incr_task *task)
{
    const struct incr_ability *ability = incr_ability_of(task);
    return !(task->choice && task->choice->partial) && (task->brief || !task->on_disk) &&
           suits_all(ability, routes->cores) &&
           (task->brief || !(ability->devices & routes->accelerators || routes->uneven));
}
