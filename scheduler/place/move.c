#include "scheduler/place/move.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/graph.h"

#include <math.h>

static double cheapest_fetch_us(const struct incr_machine *machine, const struct incr_datum *datum,
                                int node)
{
    double cheapest_us = INFINITY;
    INCR_EACH_BIT (from, datum->nodes)
        cheapest_us = fmin(cheapest_us, incr_transfer_us(machine, from, node, datum->bytes));
    return cheapest_us;
}

static bool is_away(const struct incr_machine *machine, const struct incr_datum *datum, int node)
{
    return machine->nodes[node].remote && datum->home >= 0 && datum->home != node;
}

struct incr_move incr_move_cost(const struct incr_planner *planner, const struct incr_task *task,
                                int device)
{
    const struct incr_machine *machine = planner->machine;
    const int node = machine->devices[device].node;
    struct incr_move move = {0};
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        const struct incr_datum *datum = incr_datum_of(planner, use);
        const double out_us = use.writes && is_away(machine, datum, node)
                                  ? incr_transfer_us(machine, node, datum->home, datum->bytes)
                                  : 0;
        move.out_us += out_us;
        if (datum->rounds > move.rounds)
            move.rounds = datum->rounds;
        if (out_us && datum->pending == 1)
            move.home_us += out_us * (1 - incr_graph_reuse(&planner->graph, task));
        if (!use.reads || !datum->nodes || datum->nodes & INCR_BIT(node))
            continue;

        const double in_us = cheapest_fetch_us(machine, datum, node);
        const double uses = datum->pending + datum->rounds;
        move.fetch_us += in_us;
        if (!use.writes) { /* its other readers are spread over all the memories */
            move.share_us += in_us / fmax(1, uses / machine->node_count);
        } else if (machine->nodes[task->queue].remote) { /* it undoes another device's outlay */
            move.share_us += in_us;
            move.back_us += in_us;
        } else {
            move.share_us += (in_us + out_us) / uses;
        }
    }
    return move;
}

void incr_move_locate(const struct incr_planner *planner, struct incr_task *task)
{
    const struct incr_machine *machine = planner->machine;
    task->queue = 0;
    if (machine->node_count == 1 || task->anchor < 0)
        return;
    /* A disk may be added after the machine was described. */
    const uint32_t known = UINT32_MAX >> (32 - machine->node_count);
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(planner, task->uses[i]);
        datum->nodes = planner->runtime.locate(datum->data) & known;
    }
    INCR_EACH_BIT (node, incr_datum_of(planner, task->uses[task->anchor])->nodes)
        if (!machine->nodes[task->queue].remote)
            task->queue = node;
}

void incr_move_commit(const struct incr_planner *planner, const struct incr_task *task, int device)
{
    const uint32_t node = INCR_BIT(planner->machine->devices[device].node);
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(planner, task->uses[i]);
        datum->nodes = task->uses[i].writes ? node : datum->nodes | node;
    }
}
