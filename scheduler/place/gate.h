/* Dependencies that the planner cannot see: tags, explicit edges, messages, and data that the
 * program acquires. A group whose tasks usually become ready long after their data did is gated.
 * What was submitted from its oldest waiting task onwards is deferred: it cannot fill the time that
 * a slow worker would take, since it may well be waiting for that worker. */
#ifndef INCR_PLACE_GATE_H
#define INCR_PLACE_GATE_H

#include "scheduler/place/state.h"

/* Call these as the task is submitted (before it joins `group`), becomes ready (after it has left
 * its group) and ends. */
void incr_gate_submitted(const struct incr_planner *planner, const struct incr_group *group,
                         struct incr_task *task);
void incr_gate_passed(struct incr_planner *planner, struct incr_task *task);
void incr_gate_ended(const struct incr_planner *planner, const struct incr_task *task,
                     double now_us);

/* The oldest waiting task of a gated group, or NULL. */
const struct incr_task *incr_gate_find(const struct incr_planner *planner);

/* Only a waiting task can be deferred. */
void incr_gate_defer(struct incr_planner *planner, struct incr_task *task, bool deferred);

#endif
