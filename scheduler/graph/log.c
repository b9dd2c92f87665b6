#include "scheduler/graph/log.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_TASKS = 64
};

struct incr_chunk {
    struct incr_chunk *next;
    struct incr_task tasks[CHUNK_TASKS];
};

bool incr_logs_init(struct incr_logs *logs, int workers)
{
    const size_t bytes = (workers + 1) * sizeof *logs->logs;
    logs->logs = aligned_alloc(_Alignof(struct incr_log), bytes);
    logs->count = logs->logs ? workers + 1 : 0;
    return logs->logs && memset(logs->logs, 0, bytes);
}

static void free_parts(struct incr_task *task)
{
    if (task->uses != task->inline_uses)
        free(task->uses);
    free(task->signature.name);
    free(task->choice);
    free(task->successors);
    free(task->stamp);
    task->uses = NULL;
    task->signature.name = NULL;
    task->choice = NULL;
    task->successors = NULL;
    task->stamp = NULL;
}

void incr_logs_destroy(struct incr_logs *logs)
{
    for (int i = 0; i < logs->count; i++)
        for (struct incr_chunk *chunk = logs->logs[i].chunks, *next; chunk; chunk = next) {
            next = chunk->next;
            for (int t = 0; t < CHUNK_TASKS; t++)
                free_parts(&chunk->tasks[t]);
            free(chunk);
        }
    free(logs->logs);
}

static void push(struct incr_entry *_Atomic *list, struct incr_entry *event)
{
    event->next = atomic_load_explicit(list, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(list, &event->next, event))
        ;
}

static void add_chunk(struct incr_log *log)
{
    struct incr_chunk *chunk = aligned_alloc(_Alignof(struct incr_chunk), sizeof *chunk);
    if (!chunk)
        return;
    memset(chunk, 0, sizeof *chunk);
    chunk->next = log->chunks;
    log->chunks = chunk;
    for (int t = CHUNK_TASKS; t-- > 0;) {
        chunk->tasks[t].events[0].next = log->free;
        log->free = chunk->tasks[t].events;
    }
}

struct incr_task *incr_log_draw(struct incr_logs *logs, int thread, int use_count)
{
    struct incr_log *log = &logs->logs[thread + 1];
    while (atomic_exchange_explicit(&log->drawing, true, memory_order_acquire))
        sched_yield();
    if (!log->free && !(log->free = atomic_exchange(&log->returned, NULL)))
        add_chunk(log);
    struct incr_task *task = log->free ? incr_task_of(log->free) : NULL;
    if (task)
        log->free = log->free->next;
    atomic_store_explicit(&log->drawing, false, memory_order_release);
    if (!task)
        return NULL;

    /* The rest is the lock's: a stale edge may still lead there. */
    memset(task, 0, offsetof(struct incr_task, events));
    task->origin = thread + 1;
    task->fetched_to = -1;
    task->fetcher = -1;
    task->uses =
        use_count <= INCR_INLINE_USES ? task->inline_uses : malloc(use_count * sizeof *task->uses);
    if (task->uses)
        return task;
    push(&log->returned, task->events);
    return NULL;
}

void incr_log_return(struct incr_logs *logs, struct incr_task *task)
{
    free_parts(task);
    push(&logs->logs[task->origin].returned, task->events);
}

/* Submissions share one log, since their order makes the edges. */
void incr_log_post(struct incr_logs *logs, int thread, struct incr_task *task,
                   enum incr_entry_kind kind, double now_us)
{
    task->events[kind].at_us = now_us;
    task->events[kind].kind = kind;
    push(&logs->logs[kind == INCR_ENTRY_SUBMITTED ? 0 : thread + 1].events[kind],
         &task->events[kind]);
}

/* The oldest first. */
static struct incr_entry *drain(struct incr_entry *_Atomic *list)
{
    struct incr_entry *result = NULL;
    struct incr_entry *event = atomic_load(list) ? atomic_exchange(list, NULL) : NULL;
    for (struct incr_entry *next; event; event = next) {
        next = event->next;
        event->next = result;
        result = event;
    }
    return result;
}

/* `first` holds events of one kind. Whatever the clocks say, none of them goes behind a later event
 * of its own task. */
static struct incr_entry *merged(struct incr_entry *first, struct incr_entry *second)
{
    struct incr_entry *result = NULL, **end = &result;
    while (first) {
        const bool passes = second && second->at_us <= first->at_us &&
                            !incr_task_of(second)->events[first->kind].unmerged;
        struct incr_entry **earlier = passes ? &second : &first;
        *end = *earlier;
        (*end)->unmerged = false;
        end = &(*end)->next;
        *earlier = *end;
    }
    *end = second;
    return result;
}

/* One kind of event from `count` logs. */
static struct incr_entry *gather(struct incr_log *logs, int count, int kind)
{
    if (count == 1)
        return drain(&logs->events[kind]);
    return merged(gather(logs, count / 2, kind), gather(logs + count / 2, count - count / 2, kind));
}

/* Later kinds are taken first, so that whatever came before an event has been posted by the time
 * that its own kind is taken. */
struct incr_entry *incr_logs_collect(struct incr_logs *logs)
{
    struct incr_entry *all = NULL;
    for (int kind = INCR_ENTRY_KINDS; kind-- > 0;) {
        struct incr_entry *some =
            gather(logs->logs, kind == INCR_ENTRY_SUBMITTED ? 1 : logs->count, kind);
        for (struct incr_entry *event = some; event; event = event->next)
            event->unmerged = true;
        all = merged(some, all);
    }
    return all;
}
