/* The unfinished tasks, their data, and where that data is. No edges are stored: they follow from
 * the order of submission and the access modes. */
#ifndef INCR_GRAPH_GRAPH_H
#define INCR_GRAPH_GRAPH_H

#include "scheduler/graph/group.h"
#include "scheduler/graph/pool.h"
#include "scheduler/graph/task.h"

struct incr_access {
    void *data;
    /* The caller keeps this with the data: 0 at first, then whatever a submission leaves here. */
    uint32_t tag;
    int home; /* its memory node, or -1 */
    double bytes;
    bool reads, writes;
};

struct incr_request {
    void *user;
    void *note; /* any pointer, kept until the task is ready */
    struct incr_signature signature;
    int access_count;
    struct incr_access accesses[INCR_MAX_ACCESSES];
};

struct incr_graph {
    struct incr_pool tasks, data;
    struct incr_groups groups;
    struct incr_task *free_tasks, *newest;
    struct incr_task *cursor;       /* of a backward walk; a task that ends hands it on */
    uint32_t live, waiting;         /* unfinished tasks, and those of them that are not ready */
    uint32_t submissions, finishes; /* ever; they may wrap */
    uint32_t busy_data;             /* with a pending use */
    uint32_t sweep;                 /* where to look for an idle record to reuse */
    /* By memory node: the data that it owns, and that unfinished tasks will write again. */
    double owned_bytes[INCR_MAX_NODES];
};

/* `graph` must be all zero. */
void incr_graph_init(struct incr_graph *graph);
void incr_graph_destroy(struct incr_graph *graph);

/* Returns a waiting task, or NULL without memory. */
struct incr_task *incr_graph_add(struct incr_graph *graph, struct incr_group *group,
                                 struct incr_request *request);
void incr_graph_advance(struct incr_graph *graph, struct incr_task *task,
                        enum incr_task_state state);
void incr_graph_remove(struct incr_graph *graph, struct incr_task *task);

/* Safe on any number. Returns NULL unless it is that of `user`'s task, which is still waiting. */
struct incr_task *incr_graph_find(const struct incr_graph *graph, uintptr_t number,
                                  const void *user);

/* The runtime says that the datum is on these `nodes`. */
void incr_graph_locate(struct incr_graph *graph, struct incr_datum *datum, uint32_t nodes);

/* The task's operands have been requested on `node`; they have arrived there; it runs there. */
void incr_graph_request(struct incr_graph *graph, const struct incr_task *task, int node);
void incr_graph_arrive(struct incr_graph *graph, const struct incr_task *task, int node);
void incr_graph_run(struct incr_graph *graph, const struct incr_task *task, int node, int worker);

static inline struct incr_datum *incr_datum_of(const struct incr_graph *graph, struct incr_use use)
{
    return incr_pool_at(&graph->data, use.datum);
}

/* NULL for a task that reads nothing. */
static inline struct incr_datum *incr_anchor_of(const struct incr_graph *graph,
                                                const struct incr_task *task)
{
    return task->anchor < 0 ? NULL : incr_datum_of(graph, task->uses[task->anchor]);
}

/* Whether the use needs a transfer to `node` that has not been requested. */
static inline bool incr_is_missing(const struct incr_datum *datum, struct incr_use use, int node)
{
    return use.reads && datum->nodes && !(datum->nodes & INCR_BIT(node));
}

#endif
