/* Ready tasks, by priority and then by turn.
 *
 * A treap, because placement reads both ends and removes from anywhere. Tasks that arrive in order
 * and leave in order, the usual case, cost constant time. */
#ifndef INCR_PLACE_QUEUE_H
#define INCR_PLACE_QUEUE_H

#include "scheduler/graph/task.h"

enum incr_end {
    INCR_FRONT,
    INCR_BACK
};

/* All zero is an empty queue. */
struct incr_queue {
    struct incr_task *root, *ends[2];
    uint32_t count;
};

/* The fields that order a task must not change while it is queued. */
bool incr_task_precedes(const struct incr_task *a, const struct incr_task *b);

void incr_queue_insert(struct incr_queue *queue, struct incr_task *task);
void incr_queue_remove(struct incr_queue *queue, struct incr_task *task);

/* The next task towards that end, or NULL. */
struct incr_task *incr_queue_step(const struct incr_task *task, enum incr_end towards);

#endif
