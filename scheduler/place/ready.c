#include "scheduler/place/ready.h"

#include <string.h>

/* Past this many lanes, groups share one. The other lanes are kept for further eligibilities. */
enum {
    OWN_LANES = 16
};

bool incr_ready_has_room(struct incr_ready *ready, struct incr_group *group)
{
    if (group->ready)
        return true;
    const uint32_t used = ready->lanes_in_use;
    INCR_EACH_BIT (lane, __builtin_popcount(used) < OWN_LANES ? 0 : used)
        if (!memcmp(&ready->lanes[lane].group->eligibility, &group->eligibility,
                    sizeof group->eligibility)) {
            group->lane = lane;
            return true;
        }
    if (used == UINT32_MAX)
        return false;
    group->lane = __builtin_ctz(~used);
    ready->lanes[group->lane].group = group;
    return true;
}

static bool has_inputs(const struct incr_graph *graph, const struct incr_task *task, uint32_t nodes)
{
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        if (task->uses[i].reads && datum->nodes && !(datum->nodes & nodes))
            return false;
    }
    return true;
}

/* The accelerator that has the task's anchor and can run the task; or -1. Of several, one that has
 * all the inputs is best, and then the anchor's owner. */
static int holder_of(const struct incr_graph *graph, const struct incr_machine *machine,
                     const struct incr_task *task)
{
    const struct incr_datum *anchor = incr_anchor_of(graph, task);
    int holder = -1, best_rank = -1;
    INCR_EACH_BIT (d,
                   anchor ? task->group->eligibility.ability.devices & machine->accelerators : 0) {
        const int node = machine->devices[d].node;
        if (!machine->nodes[node].remote || !(anchor->nodes & INCR_BIT(node)))
            continue;
        const int rank = 4 * (task->fetched_to == node) +
                         2 * has_inputs(graph, task, INCR_BIT(node)) + (anchor->owner == node);
        if (rank > best_rank) {
            holder = d;
            best_rank = rank;
        }
    }
    return holder;
}

static void file(struct incr_ready *ready, const struct incr_graph *graph,
                 const struct incr_machine *machine, struct incr_task *task)
{
    const int holder = holder_of(graph, machine, task);
    const int node = holder < 0 ? INCR_HOST : machine->devices[holder].node;
    const int inputs =
        !(holder < 0 && task->on_disk) &&
                has_inputs(graph, task, holder < 0 ? ~machine->remote_nodes : INCR_BIT(node))
            ? INCR_COMPLETE
            : INCR_LACKING;
    task->queued.queue = 2 * node + inputs;
    task->queued.stock_us =
        holder < 0 ? 0 : task->group->class->forecasts[holder].us_per_work * incr_effort(task);
    ready->filed[node]++;
    ready->stock_us[node][inputs] += task->queued.stock_us;
    incr_queue_insert(&ready->lanes[task->queued.lane].queues[node][inputs], task);
}

static void unfile(struct incr_ready *ready, struct incr_task *task)
{
    const int node = incr_filed_node(task), inputs = task->queued.queue % 2;
    ready->stock_us[node][inputs] -= task->queued.stock_us;
    if (!--ready->filed[node]) /* no rounding error may stay behind */
        ready->stock_us[node][INCR_COMPLETE] = ready->stock_us[node][INCR_LACKING] = 0;
    incr_queue_remove(&ready->lanes[task->queued.lane].queues[node][inputs], task);
}

void incr_ready_add(struct incr_ready *ready, const struct incr_graph *graph,
                    const struct incr_machine *machine, struct incr_task *task)
{
    task->queued.lane = task->group->lane;
    task->group->ready++;
    ready->count++;
    ready->on_disk += task->on_disk;
    ready->lanes[task->queued.lane].count++;
    ready->lanes_in_use |= INCR_BIT(task->queued.lane);
    file(ready, graph, machine, task);
}

void incr_ready_remove(struct incr_ready *ready, struct incr_task *task)
{
    unfile(ready, task);
    task->group->ready--;
    ready->count--;
    ready->on_disk -= task->on_disk;
    if (!--ready->lanes[task->queued.lane].count)
        ready->lanes_in_use &= ~INCR_BIT(task->queued.lane);
}

void incr_ready_refile(struct incr_ready *ready, const struct incr_graph *graph,
                       const struct incr_machine *machine, struct incr_task *task, double turn)
{
    unfile(ready, task);
    atomic_store_explicit(&task->turn, turn, memory_order_relaxed);
    file(ready, graph, machine, task);
}

int incr_ready_fullest(const struct incr_ready *ready, const struct incr_machine *machine,
                       int except)
{
    int fullest = -1;
    INCR_EACH_BIT (node, machine->remote_nodes & ~INCR_BIT(except))
        if (ready->filed[node] &&
            (fullest < 0 || incr_stock_us(ready, node) > incr_stock_us(ready, fullest)))
            fullest = node;
    return fullest;
}
