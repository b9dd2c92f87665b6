/* What the policy leaves in a task from its submission until it is ready. `sched_data` will not do,
 * since kernels and callbacks read it. The mark goes in `predicted_start`, which is a policy's to
 * set, as the spare bits of the NaN that StarPU puts there. */
#ifndef INCR_STARPU_MARK_H
#define INCR_STARPU_MARK_H

#include "scheduler/graph/task.h"

#include <starpu.h>
#include <string.h>

enum incr_mark_kind {
    INCR_MARK_NONE,    /* we have not seen the task, or have taken its record */
    INCR_MARK_RECORD,  /* the value is its record */
    INCR_MARK_BRIEF,   /* it has no record; the value is its sequence */
    INCR_MARK_LATE,    /* it gets one when it is ready; likewise */
    INCR_MARK_JOINT,   /* StarPU's own, or with nothing to run: it only passes dependencies on */
    INCR_MARK_ACQUIRE, /* likewise, for starpu_data_acquire_cb() or the like */
    INCR_MARK_WAIT     /* likewise, for a thread that waits for it */
};

struct incr_mark {
    enum incr_mark_kind kind;
    bool ours;  /* the task has had a mark */
    bool again; /* it was submitted before, so its list of successors may hold freed tasks */
    uint64_t value;
};

enum {
    INCR_MARK_VALUE_BITS = 46,
    INCR_MARK_RECORD_SHIFT = 6 /* records are aligned */
};
#define INCR_MARK_NAN UINT64_C(0x7FFC000000000000)

static inline struct incr_mark incr_mark_decode(double field)
{
    uint64_t bits;
    memcpy(&bits, &field, sizeof bits);
    if ((bits & INCR_MARK_NAN) != INCR_MARK_NAN)
        return (struct incr_mark){0};
    return (struct incr_mark){bits >> INCR_MARK_VALUE_BITS & 7, true,
                              bits >> (INCR_MARK_VALUE_BITS + 3) & 1,
                              bits & ((UINT64_C(1) << INCR_MARK_VALUE_BITS) - 1)};
}

static inline double incr_mark_encode(struct incr_mark mark)
{
    const uint64_t bits = INCR_MARK_NAN |
                          (uint64_t)((mark.again ? 8 : 0) | mark.kind) << INCR_MARK_VALUE_BITS |
                          (mark.value & ((UINT64_C(1) << INCR_MARK_VALUE_BITS) - 1));
    double field;
    memcpy(&field, &bits, sizeof field);
    return field;
}

static inline struct incr_mark incr_mark_of(struct starpu_task *task)
{
    double field;
    __atomic_load(&task->predicted_start, &field, __ATOMIC_ACQUIRE);
    return incr_mark_decode(field);
}

static inline void incr_mark_set(struct starpu_task *task, struct incr_mark mark)
{
    double field = incr_mark_encode(mark);
    __atomic_store(&task->predicted_start, &field, __ATOMIC_RELEASE);
}

/* Leaves INCR_MARK_NONE. Of the workers of a parallel task, only one gets the mark. */
static inline struct incr_mark incr_mark_take(struct starpu_task *task)
{
    double none = incr_mark_encode((struct incr_mark){0}), field;
    __atomic_exchange(&task->predicted_start, &none, &field, __ATOMIC_ACQ_REL);
    return incr_mark_decode(field);
}

/* NULL if the mark has none, or came with a copy of another task. */
static inline struct incr_task *incr_mark_record(struct incr_mark mark,
                                                 const struct starpu_task *task)
{
    struct incr_task *record =
        (struct incr_task *)(uintptr_t)(mark.value << INCR_MARK_RECORD_SHIFT);
    return mark.kind == INCR_MARK_RECORD && record->user == task ? record : NULL;
}

#endif
