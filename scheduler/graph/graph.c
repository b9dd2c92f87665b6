#include "scheduler/graph/graph.h"

#include <stdlib.h>

void incr_graph_destroy(struct incr_graph *graph)
{
    incr_data_destroy(&graph->data);
    incr_groups_destroy(&graph->groups);
}

static bool must_wait(const struct incr_datum *datum, enum incr_order order)
{
    return order == INCR_ORDER_READ ? datum->writers || datum->reducers
                                    : order != INCR_ORDER_NONE && datum->pending;
}

/* An idle record may be that of an earlier handle at the same address. */
static void resume(struct incr_datum *datum, const struct incr_use *use)
{
    const bool temporary = use->home < 0 && !use->reads;
    if (datum->weight && datum->bytes == use->bytes && datum->home == use->home && !temporary) {
        datum->rounds += datum->rounds < UINT8_MAX;
        datum->tangled = false;
        return;
    }
    free(datum->whereabouts);
    *datum = (struct incr_datum){.data = datum->data,
                                 .next = datum->next,
                                 .bytes = use->bytes,
                                 .weight = 1,
                                 .home = use->home};
}

static void add_use(struct incr_graph *graph, struct incr_task *task, struct incr_use use)
{
    if (!(use.datum = incr_data_find(&graph->data, use.data)))
        return;
    struct incr_datum *datum = incr_datum_of(graph, use);
    if (!datum->pending)
        resume(datum, &use);
    task->unblocked &= !must_wait(datum, use.order);
    graph->data.busy += !datum->pending++;
    datum->reducers += use.order == INCR_ORDER_REDUCE;
    if (use.writes && !datum->writers++)
        graph->owned_bytes[datum->owner] += datum->bytes;
    task->uses[task->use_count++] = use;
}

/* Data that is written as well as read has to travel both ways. */
static int choose_anchor(const struct incr_task *task)
{
    int anchor = -1;
    float most_bytes = -1;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        const float bytes = use.bytes * (use.writes ? 2 : 1);
        if (use.reads && bytes > most_bytes) {
            anchor = i;
            most_bytes = bytes;
        }
    }
    return anchor;
}

static void note_tangle(const struct incr_graph *graph, const struct incr_task *task)
{
    int commuting = 0;
    for (int i = 0; i < task->use_count; i++)
        commuting += task->uses[i].order == INCR_ORDER_COMMUTE;
    for (int i = 0; commuting > 1 && i < task->use_count; i++)
        incr_datum_of(graph, task->uses[i])->tangled |= task->uses[i].order == INCR_ORDER_COMMUTE;
}

void incr_graph_add(struct incr_graph *graph, struct incr_task *task)
{
    task->older = graph->newest;
    task->newer = NULL;
    task->state = INCR_TASK_WAITING;
    task->unblocked = true;
    if (graph->newest)
        graph->newest->newer = task;
    graph->newest = task;
    graph->submissions++;
    graph->live++;
    graph->waiting++;
    const int count = task->use_count;
    task->use_count = 0;
    for (int i = 0; i < count; i++)
        add_use(graph, task, task->uses[i]);
    task->anchor = choose_anchor(task);
    note_tangle(graph, task);
}

void incr_graph_advance(struct incr_graph *graph, struct incr_task *task,
                        enum incr_task_state state)
{
    graph->waiting -= task->state == INCR_TASK_WAITING;
    task->state = state;
}

void incr_graph_remove(struct incr_graph *graph, struct incr_task *task)
{
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        graph->data.busy -= !--datum->pending;
        datum->reducers -= task->uses[i].order == INCR_ORDER_REDUCE;
        datum->freed = graph->finishes;
        if (task->uses[i].writes && !--datum->writers)
            graph->owned_bytes[datum->owner] -= datum->bytes;
    }
    if (graph->cursor == task)
        graph->cursor = task->older;
    if (task->older)
        task->older->newer = task->newer;
    *(task->newer ? &task->newer->older : &graph->newest) = task->older;
    incr_graph_advance(graph, task, INCR_TASK_FREE);
    graph->live--;
    graph->finishes++;
}

static void set_owner(struct incr_graph *graph, struct incr_datum *datum, int node)
{
    if (datum->writers) {
        graph->owned_bytes[datum->owner] -= datum->bytes;
        graph->owned_bytes[node] += datum->bytes;
    }
    datum->owner = node;
}

void incr_graph_locate(struct incr_graph *graph, struct incr_datum *datum, uint32_t nodes)
{
    /* Copies that do not last from one round to the next are not paid off by later rounds. */
    if (datum->nodes & ~nodes)
        datum->rounds = 0;
    datum->nodes = nodes;
    datum->arriving &= nodes;
    if (nodes && !(nodes & INCR_BIT(datum->owner)))
        set_owner(graph, datum, __builtin_ctz(nodes));
}

void incr_graph_request(struct incr_graph *graph, const struct incr_task *task, int node)
{
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        struct incr_datum *datum = incr_datum_of(graph, use);
        if (incr_is_missing(datum, use, node)) {
            datum->nodes |= INCR_BIT(node);
            datum->arriving |= INCR_BIT(node);
        }
        if (use.writes)
            set_owner(graph, datum, node);
    }
}

void incr_graph_arrive(struct incr_graph *graph, const struct incr_task *task, int node)
{
    for (int i = 0; i < task->use_count; i++)
        incr_datum_of(graph, task->uses[i])->arriving &= ~INCR_BIT(node);
}

void incr_graph_run(struct incr_graph *graph, const struct incr_task *task, int node)
{
    incr_graph_request(graph, task, node);
    incr_graph_arrive(graph, task, node);
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        datum->freed = graph->finishes + INT32_MAX / 2;
        if (task->uses[i].writes) {
            datum->nodes = INCR_BIT(node);
            datum->arriving = 0;
        }
    }
}
