/* The records of a task and of a piece of data. Both are kept small: a program may have millions
 * of unfinished tasks. */
#ifndef INCR_GRAPH_TASK_H
#define INCR_GRAPH_TASK_H

#include "scheduler/estimate/knowledge.h"

#include <stdatomic.h>

/* A task's further operands count towards its work, but not in the graph or the transfers. */
enum {
    INCR_MAX_ACCESSES = 8
};

struct incr_datum {
    void *data;
    float bytes;
    uint32_t nodes;    /* the memories that hold it, or soon will */
    uint32_t arriving; /* those of them that it is still on its way to */
    uint32_t pending;  /* unfinished tasks that use it */
    uint32_t writers;  /* those of them that write it */
    uint32_t freed; /* the graph's count of finishes when its last use ended; far ahead in a use */

    /* The plan's: its backward walk sums up the later uses here. */
    uint32_t walk;
    float before_write_us, before_read_us; /* how long before the end such a use has to end */
    /* Prefetching's: the ready work that waits for it, as of one look at the queues. */
    uint32_t look;
    float unlocks_us;

    float weight;          /* how much dearer than usual its tasks have been ... */
    uint16_t weight_class; /* ... in this class */
    uint8_t weight_samples;
    uint8_t rounds; /* how often the program came back to it after its last task */
    int16_t worker; /* the last to write it, or -1 */
    int8_t home;    /* its memory node, or -1 */
    int8_t owner;   /* the memory that it was last written in, or fetched to for writing */
};

struct incr_use {
    uint32_t datum : 30; /* its number in the pool */
    uint32_t reads : 1;
    uint32_t writes : 1;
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

/* While the task is ready. */
struct incr_queued {
    struct incr_task *parent, *children[2]; /* in its queue */
    struct incr_task *neighbours[2];        /* among the tasks near one core */
    uint32_t since;                         /* the count of submissions when it became ready */
    int rank;                               /* its priority, if that is to come before due times */
    float stock_us;                         /* its time on the accelerator that has its data */
    int16_t near;                           /* that core, or -1 */
    uint8_t lane, queue;
};

/* Once it is placed. Its worker sets the two atomic times without a lock; they are 0 until then. */
struct incr_placed {
    struct incr_task *neighbours[2]; /* on the same device, in order of placement */
    _Atomic double start_us, end_us;
    double at_us;
    float wait_us, time_us; /* as expected then: for its data, and for the task itself */
    float ahead_us;         /* how long its data had been on its way by then */
    float best_us;          /* likewise on the fastest device; 0 if that was a guess */
    float slack_us;         /* how much later than that it could have ended */
    float rival_us;         /* when the best other device would have ended it, from `at_us` */
    uint32_t job;           /* the runtime's number for it, in a trace */
    uint16_t worker;
    int8_t rival; /* that device, or -1 */
    uint8_t implementation : 4;
    uint8_t reason : 3;
    bool untried : 1; /* the device had no sample of it */
};

struct incr_task {
    void *user;
    struct incr_group *group;
    struct incr_task *older, *newer; /* unfinished tasks in order of submission */
    union {
        void *note; /* while it waits for its dependencies */
        struct incr_queued queued;
        struct incr_placed placed;
    };
    double work;
    uint32_t number;   /* in the pool */
    uint32_t sequence; /* the count of submissions before it; compare by difference */
    float weight;      /* from its anchor, when it became ready */
    float path_us;     /* the longest path behind it, with each task on its fastest device */
    float due_us;      /* how long before the end of the run it has to end */
    float fetch_us;    /* the expected length of the transfers made for it */
    int priority;
    uint8_t state;
    int8_t anchor;      /* the use that ties it to a place: the dearest to move; or -1 */
    int8_t fetched_to;  /* the memory node that its data was prefetched to, or -1 */
    bool counted : 1;   /* in the plan's work */
    bool dated : 1;     /* a walk has set its due time */
    bool unblocked : 1; /* no unfinished task stood in its way when it was submitted */
    uint8_t use_count : 4;
    struct incr_use uses[INCR_MAX_ACCESSES];
};

/* The work that a task is expected to cost, given what its data has cost before. */
static inline double incr_effort(const struct incr_task *task)
{
    return task->work * task->weight;
}

#endif
