/* The planner's records of a task and of a piece of data. Both are kept small: a program may have
 * millions of unfinished tasks. */
#ifndef INCR_PLACE_TASK_H
#define INCR_PLACE_TASK_H

#include "scheduler/place/planner.h"

#include <stdatomic.h>

struct incr_datum {
    void *data;
    double used_us, written_us; /* when a task that used it, or wrote it, last ended */
    float bytes;
    uint32_t nodes;        /* where it is, or is on its way to */
    uint32_t pending;      /* unfinished tasks that use it */
    uint32_t writers;      /* those of them that write it */
    uint32_t walk;         /* the ranking walk that set the next three fields */
    float after_write;     /* the highest rank among later uses */
    float after_read;      /* the rank of the next write */
    bool private_chain;    /* every later use is a link of one chain */
    float weight;          /* how much dearer than usual its tasks have been ... */
    uint16_t weight_class; /* ... in this class */
    uint8_t weight_samples;
    uint8_t rounds;        /* how often the program came back to it after its last task */
    uint16_t writer_class; /* of its last finished write, plus one */
    int8_t home;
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

/* While the task waits for its dependencies. */
struct incr_waiting {
    void *note;
    double since_us;   /* the latest event before its submission */
    uint32_t finishes; /* the count of those by then */
};

/* While it is ready: its place in a queue. */
struct incr_queued {
    struct incr_task *parent, *children[2];
    uint32_t since; /* the count of submissions when it became ready */
};

/* Once it is placed. Its worker sets the two atomic times without a lock; they are 0 until then. */
struct incr_placed {
    struct incr_task *next; /* on the same worker */
    _Atomic double start_us, end_us;
    double at_us;
    float arrival_us; /* when its data should be there, counted from `at_us` */
    float fetch_us;
    float best_us; /* its time on the best device, as expected then */
    uint16_t worker;
    uint8_t implementation;

    bool probe, retry;
};

struct incr_task {
    void *user;
    struct incr_group *group;
    struct incr_task *older, *newer; /* unfinished tasks in order of submission */
    union {
        struct incr_waiting waiting;
        struct incr_queued queued;
        struct incr_placed placed;
    };
    double work;
    uint32_t number;   /* in the pool */
    uint32_t sequence; /* the count of submissions before it; compare by difference */
    float weight;      /* from its anchor, when it became ready */
    float after_us;    /* the longest path through its successors */
    int priority;
    uint8_t state;
    uint8_t queue;  /* its group's queue: the memory node of its anchor */
    int8_t anchor;  /* the use that ties it to a place: the largest it writes, or else reads */
    bool chain : 1; /* nothing waits for it but later tasks on its own data */
    bool starved : 1;
    bool deferred : 1; /* it waits behind a gate, so it is no part of the work at hand */
    uint8_t use_count : 4;
    struct incr_use uses[INCR_MAX_ACCESSES];
};

#endif
