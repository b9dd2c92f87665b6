/* The parts of a planner, for the files of this folder alone. */
#ifndef INCR_PLACE_STATE_H
#define INCR_PLACE_STATE_H

#include "scheduler/place/load.h"
#include "scheduler/place/planner.h"
#include "scheduler/place/ready.h"
#include "scheduler/plan/plan.h"

/* While one task's data travels, another's is queued. More would delay an urgent one. */
enum {
    INCR_MAX_PREFETCHES = 2
};

/* The ready tasks whose data is on its way to one accelerator, the oldest first. */
struct incr_prefetches {
    int count;
    struct incr_task *tasks[INCR_MAX_PREFETCHES];
    double since_us; /* when the first one's transfers could begin */
    bool full;       /* its memory has no room for more data to work on */
    bool timed;      /* they cannot have begun before that */
};

/* Idle workers poll the first field without the lock, so it has a cache line to itself. */
struct incr_device_state {
    _Alignas(64) _Atomic double wake_us; /* there is nothing for it before this time ... */
    _Alignas(64) double rest_us;         /* ... which ordinary events bring forward only to this */
    uint32_t declined;                   /* the generation in which it last found nothing to take */
    uint32_t awaits;       /* the idle devices that it then left tasks to, and they to others */
    uint32_t told;         /* as the others last heard */
    _Atomic bool recalled; /* one of them has answered since */
    double seen_us;        /* when one of its workers last asked, or ended a task */
    double served_us;      /* when one last got a task */
    struct incr_load load;
    struct incr_prefetches prefetches;
};

/* Likewise for a worker that declined what others of its device might take. */
struct incr_worker_state {
    _Alignas(64) _Atomic uint32_t declined;
    _Atomic double wake_us;
    bool member;
    int held;
    double started_us, ended_us; /* of its latest task */
};

struct incr_planner {
    _Alignas(64) _Atomic uint32_t generation; /* rises whenever a decline may no longer hold */
    _Alignas(64) struct incr_knowledge *knowledge;
    struct incr_machine *machine;
    struct incr_runtime runtime;
    double changed_us;     /* the latest push, placement or finish */
    double ready_since_us; /* when the queues were last empty */
    uint32_t look;         /* counts the times that prefetching went through the queues */
    struct incr_graph graph;
    struct incr_plan plan;
    struct incr_ready ready;
    struct incr_device_state devices[INCR_MAX_DEVICES];
    struct incr_worker_state workers[];
};

#endif
