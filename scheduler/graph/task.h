/* The records of a task and of a piece of data. */
#ifndef INCR_GRAPH_TASK_H
#define INCR_GRAPH_TASK_H

#include "scheduler/graph/group.h"

#include <sched.h>
#include <stdatomic.h>

/* How a use of data is ordered among the others. Uses of one kind in a row do not wait for each
 * other, except for writes. Commuting ones run in any order, but one at a time. */
enum incr_order {
    INCR_ORDER_NONE, /* the program has switched sequential consistency off */
    INCR_ORDER_READ,
    INCR_ORDER_WRITE,
    INCR_ORDER_COMMUTE,
    INCR_ORDER_REDUCE
};

struct incr_datum {
    void *data;
    struct incr_whereabouts *whereabouts; /* from malloc(): the meter's */
    uint32_t next;                        /* the number of the next record in its hash bucket */
    float bytes;
    uint32_t nodes;    /* the memories that hold it, or soon will */
    uint32_t arriving; /* those of them that it is still on its way to */
    uint32_t pending;  /* unfinished tasks that use it */
    uint32_t writers;  /* those of them that write it, */
    uint32_t reducers; /* and those that add to a reduction */
    uint32_t freed; /* the graph's count of finishes when its last use ended; far ahead in a use */

    /* The plan's: its backward walk sums up the later uses here. See plan/walk.c. */
    uint32_t walk;
    float after_run_us[2], run_us[2];
    uint8_t run_order;
    bool written_later;
    /* Prefetching's: the ready work that waits for it, as of one look at the queues. */
    uint32_t look;
    float unlocks_us;

    float weight;          /* how much dearer than usual its tasks have been ... */
    uint16_t weight_class; /* ... in this class */
    uint8_t weight_samples;
    bool tangled;   /* since it was last idle, a task has commuted on it and on other data */
    uint8_t rounds; /* how often the program came back to it after its last task */
    int8_t home;    /* its memory node, or -1 */
    int8_t owner;   /* the memory that it was last written in, or fetched to for writing */
};

struct incr_use {
    union {
        void *data;     /* the runtime's handle, until the task joins the graph ... */
        uint32_t datum; /* ... and then the number of its record */
    };
    float bytes;
    int8_t home;        /* its memory node, or -1 */
    uint8_t order;      /* an enum incr_order */
    bool reads, writes; /* neither, for a reduction: each worker has its own buffer */
};

enum incr_task_state {
    INCR_TASK_FREE,
    INCR_TASK_WAITING,
    INCR_TASK_READY,
    INCR_TASK_PLACED
};

/* Why a worker took a task. */
enum incr_reason {
    INCR_REASON_PINNED,  /* the program chose the worker */
    INCR_REASON_ONLY,    /* no other device could take it */
    INCR_REASON_SOONEST, /* no other device would have ended it sooner */
    INCR_REASON_SPARES,  /* it spared a faster device, at less cost to the run */
    INCR_REASON_PROBE,   /* the device had no figure for it */
    INCR_REASON_RETRY    /* the device's figure might have been out of date */
};

/* While the task is ready, and not in a core's queue. */
struct incr_queued {
    struct incr_task *parent, *children[2]; /* in its queue */
    double since_us;
    float stock_us; /* its time on the accelerator that has its data */
    uint32_t takes; /* the planner's count when it became ready */
    uint8_t lane, queue;
};

/* Once it is placed. */
struct incr_placed {
    struct incr_task *neighbours[2]; /* on the same device, in order of placement */
    double at_us;
    float wait_us, time_us; /* as expected then: for its data, and for the task itself */
    float ahead_us;         /* how long its data had been on its way by then */
    float best_us;          /* likewise on the fastest device; 0 if that was a guess */
    float slack_us;         /* how much later than that it could have ended */
    float rival_us;         /* when the best other device would have ended it, from `at_us` */
    int8_t rival;           /* that device, or -1 */
    uint8_t reason;
    bool untried; /* the device had no sample of it */
};

/* What happens to a task outside the policy's lock, in this order. A task that is pinned to a
 * worker is never ready, and one that is placed under the lock is never taken. */
enum incr_entry_kind {
    INCR_ENTRY_SUBMITTED,
    INCR_ENTRY_READY,
    INCR_ENTRY_TAKEN,
    INCR_ENTRY_ENDED,
    INCR_ENTRY_KINDS
};

struct incr_entry {
    struct incr_entry *next;
    double at_us;
    enum incr_entry_kind kind;
    bool unmerged; /* the collector's */
};

/* The runtime's successors of a task can be read only while the task is sure not to end. */
enum incr_gate {
    INCR_GATE_OPEN,
    INCR_GATE_READING,
    INCR_GATE_SHUT
};

enum {
    INCR_INLINE_USES = 4
};

struct incr_task {
    /* Set by the thread that submits it. */
    _Alignas(64) void *user;
    uint64_t sequence;               /* the count of submissions before it */
    struct incr_signature signature; /* its name is from malloc(), or NULL */
    struct incr_ability ability;
    struct incr_use *uses;
    int use_count;
    uint32_t print;  /* a hash of its codelet and size that costs little */
    uint16_t origin; /* the log that owns the record */
    bool unsized;    /* its work and shape can be asked for only once it is ready */
    bool brief;      /* tasks like it are, and stay on the cores */
    bool tagged;

    /* By the thread that makes it ready, or that starts it if it is pinned. */
    bool on_cores;     /* it is in a core's queue */
    bool on_disk;      /* an input was there */
    int8_t fetched_to; /* the memory node that its data was prefetched to, or -1 */
    int priority;
    uint32_t late_shape; /* if it was unsized */
    double late_work;
    int releaser;         /* the worker that made it ready, or -1 ... */
    uint64_t released_by; /* ... by the end of the task with this sequence plus one; or 0 */
    struct incr_eligibility *choice; /* from malloc(), if the program narrows its workers */

    /* By its worker. The times are 0 until then, and stay so if the task cannot be timed. */
    _Atomic double start_us, end_us;
    uint32_t job; /* the runtime's number for it, in a trace */
    uint16_t worker;
    uint8_t implementation;

    _Atomic uint8_t gate;
    _Atomic int16_t fetcher; /* a worker that has yet to start its prefetch, or -1 */
    /* Its place among tasks of its priority: its sequence, or less if it is short of slack. */
    _Atomic double turn;
    struct incr_entry events[INCR_ENTRY_KINDS];

    /* Under the lock. */
    struct incr_group *group;        /* NULL while its size is unknown, or without memory */
    struct incr_task *older, *newer; /* unfinished tasks in order of submission */
    struct incr_task **successors;   /* from malloc(): those that its data may not show */
    struct incr_stamp *stamp;        /* from malloc(): the meter's */
    uint32_t successor_count;
    uint32_t inspected; /* the graph's count of submissions when they were read */
    union {
        struct incr_queued queued;
        struct incr_placed placed;
    };
    double work;
    float weight;       /* from its anchor */
    float path_us;      /* the longest path behind it, with each task on its fastest device */
    float lead_us;      /* how long before the end it has to start, for the order of submission */
    float due_us;       /* how long before the end of the run it has to end */
    float due_start_us; /* and to start, when the machine is shared */
    float fetch_us;     /* the expected length of the transfers made for it */
    int anchor;         /* the use that ties it to a place: the dearest to move; or -1 */
    uint8_t state;
    bool counted;   /* in the plan's work */
    bool dated;     /* a walk has set its due time */
    bool unblocked; /* nothing that is known stands in its way */
    bool awaited;   /* the program, or another rank, reads its result */
    struct incr_use inline_uses[INCR_INLINE_USES];
};

/* The work that a task is expected to cost, given what its data has cost before. */
static inline double incr_effort(const struct incr_task *task)
{
    return task->work * task->weight;
}

/* Once the task is ready. */
static inline const struct incr_ability *incr_ability_of(const struct incr_task *task)
{
    return task->choice ? &task->choice->ability : &task->ability;
}

/* Before the task may start. */
static inline void incr_task_shut(struct incr_task *task)
{
    for (uint8_t gate = INCR_GATE_OPEN;
         !atomic_compare_exchange_strong(&task->gate, &gate, INCR_GATE_SHUT) &&
         gate != INCR_GATE_SHUT;
         gate = INCR_GATE_OPEN)
        sched_yield();
}

/* A task whose input is on a disk lets so many later ones go first, whose inputs may then stay. */
enum {
    INCR_DISK_TURNS = 4096
};

/* Once the task is ready. */
static inline double incr_turn_of(const struct incr_task *task)
{
    return atomic_load_explicit(&task->turn, memory_order_relaxed) +
           (task->on_disk ? INCR_DISK_TURNS : 0);
}

#endif
