/* The parts of a planner, for the files of this folder alone. Atomic fields may be read without the
 * lock, which guards the others unless they say otherwise. */
#ifndef INCR_PLACE_STATE_H
#define INCR_PLACE_STATE_H

#include "scheduler/graph/log.h"
#include "scheduler/place/load.h"
#include "scheduler/place/planner.h"
#include "scheduler/place/ready.h"
#include "scheduler/plan/plan.h"
#include "scheduler/plan/route.h"

enum {
    /* While one task's data travels, another's is queued. More would delay an urgent one. */
    INCR_MAX_PREFETCHES = 2,
    INCR_SIZE_GUESSES = 256
};

/* The ready tasks whose data is on its way to one accelerator, the oldest first. */
struct incr_prefetches {
    int count;
    struct incr_task *tasks[INCR_MAX_PREFETCHES];
    double since_us; /* when the first one's transfers could begin */
    int passes;      /* tasks of lower priority that have run ahead of one of them */
    bool full;       /* its memory has no room for more data to work on */
    bool timed;      /* they cannot have begun before that */
};

/* Idle workers poll the first field, so it has a cache line to itself. */
struct incr_device_state {
    _Alignas(64) _Atomic double wake_us; /* there is nothing for it before this time ... */
    _Alignas(64) double rest_us;         /* ... which ordinary events bring forward only to this */
    uint32_t declined;                   /* the generation in which it last found nothing to take */
    double seen_us;                      /* when one of its workers last asked, or ended a task */
    struct incr_load load;
    struct incr_prefetches prefetches;
};

struct incr_worker_state {
    /* Likewise for a worker that declined what others of its device might take. */
    _Alignas(64) _Atomic uint32_t declined;
    _Atomic double wake_us;
    _Atomic bool idle; /* where workers sleep: it has no task, and nobody has woken it */

    /* The worker's own. */
    bool posted;       /* it has events that may not be collected yet */
    bool owes;         /* one of them is the end of a task that was placed under the lock */
    uint64_t releaser; /* the sequence, plus one, of the task that it has just ended; or 0 */
    bool fussy;        /* it last declined in favour of a task of its own */
    double alarm_us;

    _Alignas(64) bool member;
    int held;
    double started_us, ended_us; /* of its latest task */
};

/* What a hold of the lock leaves to be done once the lock is let go. */
struct incr_errands {
    int fetch_count;
    struct incr_task *fetches[INCR_MAX_PREFETCHES];
    struct incr_task *rejected; /* a list, by `older` */
};

struct incr_planner {
    struct incr_knowledge *knowledge;
    struct incr_machine *machine;
    struct incr_runtime runtime;
    struct incr_logs logs;
    bool metered;
    _Atomic bool results_leave, hidden_edges; /* as the runtime says */
    struct incr_routes routes;
    struct incr_cores cores;

    _Alignas(64) _Atomic uint32_t generation; /* rises whenever a decline may no longer hold */
    _Alignas(64) _Atomic bool mail; /* the logs hold a ready task that is in no core's queue */
    _Atomic double chores_us;       /* when the logs should next be collected in any case */
    _Atomic int disk_tasks;         /* ready ones that are `on_disk` */
    _Atomic bool filed;             /* `ready` is not empty */
    struct incr_shown_rank front;   /* the first of the tasks in `ready`, for a core */

    _Alignas(64) double changed_us; /* the latest push, placement or finish */
    double ready_since_us;          /* when `ready` was last empty */
    double backlog_since_us;        /* likewise with the cores' queues */
    uint32_t takes;                 /* counts the tasks that workers were given */
    int taken_priority;             /* that of the latest */
    uint32_t placed;                /* tasks that workers hold */
    uint32_t look;                  /* counts the times that prefetching went through the queues */
    struct incr_errands errands;
    /* For a task that is not sized yet: what the latest of its codelet and shape proved to be. */
    struct incr_size_guess {
        uint64_t key;
        double work;
        uint32_t shape;
    } guesses[INCR_SIZE_GUESSES];
    struct incr_graph graph;
    struct incr_plan plan;
    struct incr_ready ready;
    struct incr_device_state devices[INCR_MAX_DEVICES];
    struct incr_worker_state workers[];
};

static inline int incr_device_of(const struct incr_planner *planner, int worker)
{
    return planner->machine->workers[worker].device;
}

#endif
