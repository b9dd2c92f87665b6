#include "scheduler/place/rank.h"

#include "scheduler/place/gate.h"
#include "scheduler/place/group.h"

#include <math.h>

/* A walk is due after a quarter as many events as there are tasks. News that changes the ranks
 * brings it forward, as long as walks, at some 30 ns a task, stay a small part of the time. */
enum {
    EVENT_SHARE = 4,
    EARLY_EVENT_SHARE = 64
};
static const double EARLY_US_PER_TASK = 1;
/* A ready task is starved once this many times the graph, plus a margin, was submitted after it. */
enum {
    STARVED_GRAPHS = 4,
    STARVED_MARGIN = 256
};

static bool is_due(const struct incr_planner *planner, double now_us)
{
    const struct incr_graph *graph = &planner->graph;
    if (graph->submissions - graph->ranked_submissions > 2 * graph->live + STARVED_MARGIN)
        return true;
    const bool surprised = graph->ranked_surprises != planner->knowledge->surprises;
    if (!graph->has_edges || !(graph->stale || surprised))
        return false;
    if (graph->events >= graph->live / EVENT_SHARE + 1)
        return true;
    return fabs(now_us - graph->ranked_us) >= graph->live * EARLY_US_PER_TASK &&
           (surprised || graph->events >= graph->live / EARLY_EVENT_SHARE);
}

struct successors {
    float after_us;
    bool chain;
};

/* The walk goes from the newest task to the oldest, so each datum sums up its later uses. */
static struct successors successors_of(const struct incr_planner *planner,
                                       const struct incr_task *task)
{
    struct successors found = {.chain = true};
    int written = 0;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        struct incr_datum *datum = incr_datum_of(planner, use);
        if (datum->walk != planner->graph.walk) {
            datum->walk = planner->graph.walk;
            datum->after_read = datum->after_write = 0;
            datum->private_chain = true;
        }
        const float after_us = use.writes ? datum->after_write : datum->after_read;
        found.after_us = fmaxf(found.after_us, after_us);
        found.chain &= use.writes ? datum->private_chain : !after_us;
        written += use.writes && after_us;
    }
    found.chain &= written <= 1;
    return found;
}

static void record_uses(const struct incr_planner *planner, const struct incr_task *task,
                        float rank_us)
{
    /* A task that waits for other tasks' results ties its own data to theirs. */
    bool independent = task->chain;
    for (int i = 0; i < task->use_count; i++)
        independent &= task->uses[i].writes || !incr_datum_of(planner, task->uses[i])->writers;

    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(planner, task->uses[i]);
        if (task->uses[i].writes) {
            datum->after_read = datum->after_write = rank_us;
            datum->private_chain = independent;
        } else {
            datum->after_write = fmaxf(datum->after_write, rank_us);
            datum->private_chain = false;
        }
    }
}

static void set_order(struct incr_planner *planner, struct incr_task *task, float after_us)
{
    const struct incr_graph *graph = &planner->graph;
    const bool ready = task->state == INCR_TASK_READY;
    const bool starved = ready && graph->submissions - task->queued.since >
                                      STARVED_GRAPHS * graph->live + STARVED_MARGIN;
    if (task->after_us == after_us && task->starved >= starved)
        return;
    if (ready)
        incr_group_dequeue(planner, task);
    task->after_us = after_us;
    task->starved |= starved;
    if (ready)
        incr_group_enqueue(planner, task);
}

void incr_rank_if_due(struct incr_planner *planner, double now_us)
{
    if (!is_due(planner, now_us))
        return;
    struct incr_graph *graph = &planner->graph;
    const struct incr_task *gate = incr_gate_find(planner);
    graph->walk++;
    for (struct incr_task *task = graph->newest; task; task = task->older) {
        incr_gate_defer(planner, task, gate && task->state == INCR_TASK_WAITING);
        gate = task == gate ? NULL : gate;
        if (task->deferred) {
            task->after_us = 0;
            task->chain = true;
            continue;
        }
        incr_group_refresh(planner, task->group);
        const struct successors successors = successors_of(planner, task);
        set_order(planner, task, successors.after_us);
        task->chain = successors.chain;
        record_uses(planner, task,
                    successors.after_us + task->group->best_us_per_work * task->work);
    }
    graph->stale = false;
    graph->events = 0;
    graph->ranked_submissions = graph->submissions;
    graph->ranked_surprises = planner->knowledge->surprises;
    graph->ranked_us = now_us;
}
