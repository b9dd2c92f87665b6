#include "scheduler/graph/graph.h"

/* Data with no pending task is remembered, in case the program comes back to it, up to this many
 * records plus an eighth of those in use. */
enum {
    IDLE_DATA = 32768
};
/* The search for an idle record gives up after this many, and adds a new one. */
enum {
    SWEEP_STEPS = 256
};

void incr_graph_init(struct incr_graph *graph)
{
    graph->tasks.record_bytes = sizeof(struct incr_task);
    graph->data.record_bytes = sizeof(struct incr_datum);
}

void incr_graph_destroy(struct incr_graph *graph)
{
    incr_pool_destroy(&graph->tasks);
    incr_pool_destroy(&graph->data);
    incr_groups_destroy(&graph->groups);
}

/* The runtime never says when data is gone, so idle records are reused in turn. */
static uint32_t vacant_datum(struct incr_graph *graph)
{
    const bool crowded = graph->data.count - graph->busy_data >= IDLE_DATA + graph->busy_data / 8;
    for (int step = 0; crowded && step < SWEEP_STEPS; step++) {
        graph->sweep = graph->sweep % graph->data.count + 1;
        if (!((const struct incr_datum *)incr_pool_at(&graph->data, graph->sweep))->pending)
            return graph->sweep;
    }
    return incr_pool_grow(&graph->data);
}

static struct incr_datum *datum_for(struct incr_graph *graph, struct incr_access *access)
{
    if (access->tag && access->tag <= graph->data.count) {
        struct incr_datum *datum = incr_pool_at(&graph->data, access->tag);
        if (datum->data == access->data) {
            datum->rounds += !datum->pending && datum->rounds < UINT8_MAX;
            return datum;
        }
    }
    const bool forgotten = access->tag != 0;
    if (!(access->tag = vacant_datum(graph)))
        return NULL;
    struct incr_datum *datum = incr_pool_at(&graph->data, access->tag);
    *datum = (struct incr_datum){
        .data = access->data, .weight = 1, .worker = -1, .home = access->home, .rounds = forgotten};
    return datum;
}

static void add_use(struct incr_graph *graph, struct incr_task *task, struct incr_access *access)
{
    struct incr_datum *datum = datum_for(graph, access);
    if (!datum)
        return; /* the task is placed without regard to this operand */
    if (datum->writers || (access->writes && datum->pending))
        task->unblocked = false;
    if (!datum->writers)
        datum->bytes = access->bytes;
    graph->busy_data += !datum->pending++;
    if (access->writes && !datum->writers++)
        graph->owned_bytes[datum->owner] += datum->bytes;
    task->uses[task->use_count++] = (struct incr_use){access->tag, access->reads, access->writes};
}

/* Data that is written as well as read has to travel both ways. */
static int choose_anchor(const struct incr_graph *graph, const struct incr_task *task)
{
    int anchor = -1;
    float most_bytes = -1;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_use use = task->uses[i];
        const float bytes = incr_datum_of(graph, use)->bytes * (use.writes ? 2 : 1);
        if (use.reads && bytes > most_bytes) {
            anchor = i;
            most_bytes = bytes;
        }
    }
    return anchor;
}

struct incr_task *incr_graph_add(struct incr_graph *graph, struct incr_group *group,
                                 struct incr_request *request)
{
    struct incr_task *task = graph->free_tasks;
    const uint32_t number = task ? task->number : incr_pool_grow(&graph->tasks);
    if (!number)
        return NULL;
    if (task)
        graph->free_tasks = task->older;
    else
        task = incr_pool_at(&graph->tasks, number);

    *task = (struct incr_task){.user = request->user,
                               .group = group,
                               .note = request->note,
                               .older = graph->newest,
                               .work = request->signature.work,
                               .weight = 1,
                               .number = number,
                               .sequence = graph->submissions++,
                               .state = INCR_TASK_WAITING,
                               .fetched_to = -1,
                               .unblocked = true};
    if (graph->newest)
        graph->newest->newer = task;
    graph->newest = task;
    graph->live++;
    graph->waiting++;
    for (int i = 0; i < request->access_count; i++)
        add_use(graph, task, &request->accesses[i]);
    task->anchor = choose_anchor(graph, task);
    return task;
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
        graph->busy_data -= !--datum->pending;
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
    task->older = graph->free_tasks;
    graph->free_tasks = task;
    graph->live--;
    graph->finishes++;
}

struct incr_task *incr_graph_find(const struct incr_graph *graph, uintptr_t number,
                                  const void *user)
{
    if (!number || number > graph->tasks.count)
        return NULL;
    struct incr_task *task = incr_pool_at(&graph->tasks, number);
    return task->state == INCR_TASK_WAITING && task->user == user ? task : NULL;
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

void incr_graph_run(struct incr_graph *graph, const struct incr_task *task, int node, int worker)
{
    incr_graph_request(graph, task, node);
    incr_graph_arrive(graph, task, node);
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        datum->freed = graph->finishes + INT32_MAX / 2;
        if (task->uses[i].writes) {
            datum->nodes = INCR_BIT(node);
            datum->worker = worker;
        }
    }
}
