/* How threads tell the graph what happens to tasks, without the policy's lock: each appends events
 * to a log of its own, and whoever holds the lock collects them. A log also keeps the free records
 * of its thread.
 *
 * Workers have a log each. `thread` is a worker's number, or -1 for any other thread. */
#ifndef INCR_GRAPH_LOG_H
#define INCR_GRAPH_LOG_H

#include "scheduler/graph/task.h"

struct incr_log {
    _Alignas(64) struct incr_entry *_Atomic events[INCR_ENTRY_KINDS]; /* the newest first */
    struct incr_entry *_Atomic returned; /* free records, by their first event */
    _Alignas(64) _Atomic bool drawing;   /* guards the rest, since other threads share a log */
    struct incr_entry *free;             /* likewise */
    struct incr_chunk *chunks;
};

struct incr_logs {
    int count;
    struct incr_log *logs;
};

/* Returns false without memory. */
bool incr_logs_init(struct incr_logs *logs, int workers);
void incr_logs_destroy(struct incr_logs *logs);

/* A record with room for its uses, whose fields outside the lock are at their defaults. Returns
 * NULL without memory. */
struct incr_task *incr_log_draw(struct incr_logs *logs, int thread, int use_count);

/* The events of one task must be posted one after another. After the last, the record may go. */
void incr_log_post(struct incr_logs *logs, int thread, struct incr_task *task,
                   enum incr_entry_kind kind, double now_us);

/* Under the lock. The events since the last call, in order of time. None is without the earlier
 * events of its task. */
struct incr_entry *incr_logs_collect(struct incr_logs *logs);

/* Gives the record back, with all that it owns. */
void incr_log_return(struct incr_logs *logs, struct incr_task *task);

static inline struct incr_task *incr_task_of(struct incr_entry *event)
{
    return (struct incr_task *)((char *)(event - event->kind) - offsetof(struct incr_task, events));
}

#endif
