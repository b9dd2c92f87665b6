/* The unfinished tasks, their data, and where that data is. Most edges are not stored: they follow
 * from the order of submission and the access modes. Any others are in a task's `successors`. */
#ifndef INCR_GRAPH_GRAPH_H
#define INCR_GRAPH_GRAPH_H

#include "scheduler/graph/data.h"

struct incr_graph {
    struct incr_data data;
    struct incr_groups groups;
    struct incr_task *newest;
    struct incr_task *cursor;       /* of a backward walk; a task that ends hands it on */
    uint32_t live, waiting;         /* unfinished tasks, and those of them that are not ready */
    uint32_t submissions, finishes; /* ever; they may wrap */
    /* By memory node: the data that it owns, and that unfinished tasks will write again. */
    double owned_bytes[INCR_MAX_NODES];
};

/* All zero is an empty graph. */
void incr_graph_destroy(struct incr_graph *graph);

/* The task waits from now on. Without memory, it is placed without regard to some operands. */
void incr_graph_add(struct incr_graph *graph, struct incr_task *task);
void incr_graph_advance(struct incr_graph *graph, struct incr_task *task,
                        enum incr_task_state state);
void incr_graph_remove(struct incr_graph *graph, struct incr_task *task);

/* The runtime says that the datum is on these `nodes`. */
void incr_graph_locate(struct incr_graph *graph, struct incr_datum *datum, uint32_t nodes);

/* The task's operands have been requested on `node`; they have arrived there; it runs there. */
void incr_graph_request(struct incr_graph *graph, const struct incr_task *task, int node);
void incr_graph_arrive(struct incr_graph *graph, const struct incr_task *task, int node);
void incr_graph_run(struct incr_graph *graph, const struct incr_task *task, int node);

static inline struct incr_datum *incr_datum_of(const struct incr_graph *graph, struct incr_use use)
{
    return incr_data_at(&graph->data, use.datum);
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
