#include "scheduler/place/disk.h"

/* How many tasks of one queue are looked at. */
enum {
    LOOKS = 256
};

static bool is_in_memory(const struct incr_planner *planner, const struct incr_task *task)
{
    const int node = task->fetched_to < 0 ? INCR_HOST : task->fetched_to;
    for (int i = 0; i < task->use_count; i++)
        if (task->uses[i].reads &&
            !planner->runtime.locate(incr_datum_of(&planner->graph, task->uses[i])->data,
                                     INCR_BIT(node)))
            return false;
    return task->fetcher < 0 && planner->runtime.has_arrived(task->user, node);
}

void incr_disk_watch(struct incr_planner *planner, int worker)
{
    struct incr_ready *ready = &planner->ready;
    if (!ready->on_disk)
        return;
    struct incr_task *first = NULL; /* of those for cores alone that nothing is fetched for */
    uint32_t coming = 0;
    INCR_EACH_BIT (l, ready->lanes_in_use) {
        struct incr_task *task = ready->lanes[l].queues[INCR_HOST][INCR_LACKING].ends[INCR_FRONT];
        for (int i = 0; task && i < LOOKS; i++) {
            struct incr_task *next = incr_queue_step(task, INCR_BACK);
            if (task->on_disk && is_in_memory(planner, task)) {
                incr_ready_remove(ready, task);
                task->on_disk = false;
                planner->disk_tasks--;
                incr_ready_add(ready, &planner->graph, planner->machine, task);
            } else if (task->on_disk && task->fetched_to >= 0) {
                coming++;
            } else if (task->on_disk && task->group->fastest[1] < 0 &&
                       (!first || incr_task_precedes(task, first))) {
                first = task;
            }
            task = next;
        }
    }
    const struct incr_device *device = &planner->machine->devices[incr_device_of(planner, worker)];
    const uint32_t stock = ready->count - ready->on_disk + coming;
    if (!first || device->accelerator || stock > 2 * (uint32_t)planner->cores.count)
        return;
    first->fetcher = worker;
    first->fetched_to = device->node;
    planner->errands.fetches[planner->errands.fetch_count++] = first;
}
