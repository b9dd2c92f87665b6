#include "scheduler/place/graph.h"

/* Data with no pending task is remembered, in case the program comes back to it, up to this many
 * records plus an eighth of those in use. */
enum {
    IDLE_DATA = 32768
};
/* The habit of coming back to data is judged on about this many recent pieces. */
static const double REUSE_MEMORY = 4096;

void incr_graph_init(struct incr_graph *graph)
{
    graph->tasks.record_bytes = sizeof(struct incr_task);
    graph->data.record_bytes = sizeof(struct incr_datum);
}

void incr_graph_destroy(struct incr_graph *graph)
{
    incr_pool_destroy(&graph->tasks);
    incr_pool_destroy(&graph->data);
}

/* The runtime never says when data is gone, so idle records are reused in turn. */
static uint32_t vacant_datum(struct incr_graph *graph)
{
    if (graph->data.count - graph->busy_data < IDLE_DATA + graph->busy_data / 8)
        return incr_pool_grow(&graph->data);
    do
        graph->sweep = graph->sweep % graph->data.count + 1;
    while (((const struct incr_datum *)incr_pool_at(&graph->data, graph->sweep))->pending);
    return graph->sweep;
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
        .data = access->data, .weight = 1, .nodes = 1, .home = access->home, .rounds = forgotten};
    return datum;
}

static void add_use(struct incr_graph *graph, struct incr_task *task, struct incr_access *access)
{
    struct incr_datum *datum = datum_for(graph, access);
    if (!datum)
        return; /* the task is placed without regard to this operand */
    datum->bytes = access->bytes;
    if (datum->writers || (access->writes && datum->pending))
        graph->has_edges = graph->stale = true;
    graph->busy_data += !datum->pending++;
    if (access->writes) {
        if (!datum->writers++ && datum->writer_class)
            graph->reuse[datum->writer_class - 1].rewritten++;
    }
    task->uses[task->use_count++] = (struct incr_use){access->tag, access->reads, access->writes};
}

static int anchor_of(const struct incr_graph *graph, const struct incr_task *task)
{
    int anchor = -1;
    float anchor_bytes = 0;
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_pool_at(&graph->data, task->uses[i].datum);
        const int stronger = anchor < 0 ? 1 : task->uses[i].writes - task->uses[anchor].writes;
        if (stronger > 0 || (stronger == 0 && datum->bytes > anchor_bytes)) {
            anchor = i;
            anchor_bytes = datum->bytes;
        }
    }
    return anchor;
}

struct incr_task *incr_graph_add(struct incr_graph *graph, struct incr_request *request)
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
                               .waiting.note = request->note,
                               .older = graph->newest,
                               .work = request->signature.work,
                               .weight = 1,
                               .number = number,
                               .sequence = graph->submissions++,
                               .state = INCR_TASK_WAITING,
                               .chain = true};
    if (graph->newest)
        graph->newest->newer = task;
    graph->newest = task;
    graph->live++;
    graph->events++;
    for (int i = 0; i < request->access_count; i++)
        add_use(graph, task, &request->accesses[i]);
    task->anchor = anchor_of(graph, task);
    return task;
}

void incr_graph_remove(struct incr_graph *graph, struct incr_task *task)
{
    const int class = task->group->class->index;
    struct incr_reuse *reuse = &graph->reuse[class];
    for (int i = 0; i < task->use_count; i++) {
        struct incr_datum *datum = incr_pool_at(&graph->data, task->uses[i].datum);
        graph->busy_data -= !--datum->pending;
        if (task->uses[i].writes && !--datum->writers) {
            datum->writer_class = class + 1;
            reuse->completed++;
        }
    }
    if (reuse->completed > 2 * REUSE_MEMORY)
        *reuse = (struct incr_reuse){reuse->completed / 2, reuse->rewritten / 2};
    if (task->older)
        task->older->newer = task->newer;
    if (task->newer)
        task->newer->older = task->older;
    else
        graph->newest = task->older;
    task->state = INCR_TASK_FREE;
    task->older = graph->free_tasks;
    graph->free_tasks = task;
    graph->finishes++;
    graph->events++;
    if (!--graph->live)
        graph->has_edges = graph->stale = false;
}

double incr_graph_reuse(const struct incr_graph *graph, const struct incr_task *task)
{
    const struct incr_reuse *reuse = &graph->reuse[task->group->class->index];
    return reuse->rewritten > reuse->completed ? 1 : reuse->rewritten / (reuse->completed + 1);
}
