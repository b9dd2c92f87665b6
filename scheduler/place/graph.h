/* The unfinished tasks and the data they use. The graph stores no edges: the order of submission
 * and each task's accesses imply them. */
#ifndef INCR_PLACE_GRAPH_H
#define INCR_PLACE_GRAPH_H

#include "scheduler/place/state.h"

/* `graph` must be all zero. */
void incr_graph_init(struct incr_graph *graph);
void incr_graph_destroy(struct incr_graph *graph);

/* Adds a waiting task, and updates the request's tags. Returns NULL without memory. */
struct incr_task *incr_graph_add(struct incr_graph *graph, struct incr_request *request);
void incr_graph_remove(struct incr_graph *graph, struct incr_task *task);

/* The chance that a task yet to be submitted will write this one's results again. */
double incr_graph_reuse(const struct incr_graph *graph, const struct incr_task *task);

#endif
