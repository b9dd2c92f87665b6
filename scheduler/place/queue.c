#include "scheduler/place/queue.h"

bool incr_task_precedes(const struct incr_task *a, const struct incr_task *b)
{
    if (a->priority != b->priority)
        return a->priority > b->priority;
    if (incr_turn_of(a) != incr_turn_of(b))
        return incr_turn_of(a) < incr_turn_of(b);
    return a->sequence < b->sequence;
}

/* A parent's height is above its children's. A hash makes it as good as random, and repeatable. */
static uint32_t height(const struct incr_task *task)
{
    uint32_t bits = (uint32_t)task->sequence * 0x9E3779B1U;
    bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
    return (bits ^ bits >> 13) * 0xC2B2AE35U;
}

/* The pointer that leads to `task`. */
static struct incr_task **link_to(struct incr_queue *queue, const struct incr_task *task)
{
    struct incr_task *parent = task->queued.parent;
    return parent ? &parent->queued.children[parent->queued.children[1] == task] : &queue->root;
}

/* Swaps `task` with its parent, keeping the order. */
static void rotate_up(struct incr_queue *queue, struct incr_task *task)
{
    struct incr_task *parent = task->queued.parent;
    const int side = parent->queued.children[1] == task;
    struct incr_task *inner = task->queued.children[!side];
    *link_to(queue, parent) = task;
    task->queued.parent = parent->queued.parent;
    task->queued.children[!side] = parent;
    parent->queued.parent = task;
    parent->queued.children[side] = inner;
    if (inner)
        inner->queued.parent = parent;
}

void incr_queue_insert(struct incr_queue *queue, struct incr_task *task)
{
    struct incr_task *parent = queue->ends[INCR_BACK];
    int side = INCR_BACK;
    if (parent && incr_task_precedes(task, parent))
        for (struct incr_task *node = queue->root; node; node = node->queued.children[side]) {
            parent = node;
            side = incr_task_precedes(task, node) ? INCR_FRONT : INCR_BACK;
        }
    task->queued.parent = parent;
    task->queued.children[0] = task->queued.children[1] = NULL;
    queue->count++;
    if (!parent) {
        queue->root = queue->ends[INCR_FRONT] = queue->ends[INCR_BACK] = task;
        return;
    }
    parent->queued.children[side] = task;
    if (queue->ends[side] == parent)
        queue->ends[side] = task;
    while (task->queued.parent && height(task) > height(task->queued.parent))
        rotate_up(queue, task);
}

void incr_queue_remove(struct incr_queue *queue, struct incr_task *task)
{
    if (queue->ends[INCR_FRONT] == task)
        queue->ends[INCR_FRONT] = incr_queue_step(task, INCR_BACK);
    if (queue->ends[INCR_BACK] == task)
        queue->ends[INCR_BACK] = incr_queue_step(task, INCR_FRONT);
    struct incr_task *const *children = task->queued.children;
    while (children[0] && children[1])
        rotate_up(queue, children[height(children[1]) > height(children[0])]);
    struct incr_task *child = children[0] ? children[0] : children[1];
    *link_to(queue, task) = child;
    if (child)
        child->queued.parent = task->queued.parent;
    queue->count--;
}

struct incr_task *incr_queue_step(const struct incr_task *task, enum incr_end towards)
{
    struct incr_task *next = task->queued.children[towards];
    if (next) {
        while (next->queued.children[!towards])
            next = next->queued.children[!towards];
        return next;
    }
    while (task->queued.parent && task->queued.parent->queued.children[towards] == task)
        task = task->queued.parent;
    return task->queued.parent;
}
