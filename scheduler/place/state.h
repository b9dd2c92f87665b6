/* The inside of a planner, shared by the files of this folder alone. */
#ifndef INCR_PLACE_STATE_H
#define INCR_PLACE_STATE_H

#include "scheduler/place/pool.h"
#include "scheduler/place/queue.h"

/* Runs the next statement with `index` set to each bit of `mask`. */
#define INCR_EACH_BIT(index, mask)                                                                 \
    for (uint32_t index##_left = (mask), index;                                                    \
         index##_left && ((index) = __builtin_ctz(index##_left), true);                            \
         index##_left &= index##_left - 1)

/* A group's standing with one device. */
struct incr_standing {
    float move_us_per_work; /* what bringing its tasks' data there has lately cost */
    float slowdown;         /* its time over the best device's on tasks of the same moment */
    uint8_t failed_retries;
};

/* The tasks of one class that the same workers can run. */
struct incr_group {
    struct incr_class *class;
    struct incr_group *next_of_class;
    struct incr_group *next_active; /* among those that have had an unplaced task lately */
    bool active;
    uint32_t unplaced, ready;
    double unplaced_work; /* of those that are not deferred */
    float gated_share;    /* of its recent tasks, those that waited for something unseen */
    int gate_samples;
    double first_ready_us;
    uint32_t filled_queues; /* a mask of memory nodes */

    /* Derived from the class's forecasts by incr_group_refresh(). */
    uint64_t version;
    uint32_t devices; /* eligible, and in the context */
    int best_device;
    bool guessed;             /* the best device's figure is a guess */
    double best_us_per_work;  /* on the fastest device */
    bool uneven;              /* its tasks differ much in cost */
    bool brief;               /* a core is done with a task before an accelerator could begin */
    double level;             /* usual cost over present cost, if that is below 1 */
    double fluid_us_per_work; /* if all workers could share one task */

    struct incr_eligibility eligibility;
    struct incr_standing *standings; /* by device */
    struct incr_queue queues[];      /* by memory node */
};

/* The submitted tasks and their data. */
struct incr_graph {
    struct incr_pool tasks, data;
    struct incr_task *free_tasks, *newest;
    uint32_t live;                  /* unfinished tasks */
    uint32_t submissions, finishes; /* ever; they may wrap */
    uint32_t busy_data;             /* with a pending use */
    uint32_t sweep;                 /* where to look for an idle record to reuse */

    bool has_edges; /* some unfinished task may wait for another */
    bool stale;     /* edges were added since the last ranking */
    uint32_t walk;
    uint32_t events; /* submissions and finishes since the last ranking */
    uint32_t ranked_submissions;
    uint64_t ranked_surprises;
    double ranked_us;

    /* By class: results that no submitted task would write again, and those that a later one did.
     */
    struct incr_reuse {
        float completed, rewritten;
    } reuse[INCR_MAX_CLASSES];
};

/* One worker, as this planner sees it. Each has a cache line of its own, since it polls it. */
struct incr_seat {
    _Alignas(64) _Atomic uint32_t declined; /* the generation in which it found nothing to take */
    _Atomic double rest_us; /* and until then, more of the same tasks are no news to it */
    _Atomic uint32_t rest_novelty;
    _Atomic int planned; /* held, but not yet handed to it */
    int held;
    bool member;
    bool absent;                    /* it left a planned task waiting, and has not polled since */
    struct incr_task *first, *last; /* what it holds, in the order it will run them */
    struct incr_task *unhanded;     /* the first planned one */
    double started_us, ended_us;    /* of its latest task */
    double backlog_us;              /* set by incr_survey() */
};

/* One device, likewise. */
struct incr_site {
    int members;
    uint32_t declined;
    double seen_us;   /* when one of its workers last asked for a task, or ended one */
    double served_us; /* when one last got a task */
    int soonest;      /* the worker with the least backlog; set by incr_survey() */
    int busy;         /* workers that hold a task */
};

struct incr_planner {
    /* Read without the lock by idle workers. */
    _Alignas(64) _Atomic uint32_t generation; /* rises whenever a decline may no longer hold */
    _Atomic uint32_t novelty; /* rises when an empty group gets a task that is not brief */
    _Atomic bool any_ready;
    _Atomic double review_us; /* after this, declines are looked at again anyway */

    _Alignas(64) struct incr_knowledge *knowledge;
    struct incr_machine *machine;
    struct incr_runtime runtime;
    uint32_t devices, accelerators; /* with a member */
    uint32_t ready, held;           /* counts of tasks */
    uint32_t partial_ready;         /* ready tasks that only some workers of a device can run */
    uint64_t memberships;           /* rises when workers come or go */
    double changed_us;              /* the latest push, placement or finish */
    double ready_since_us;          /* when the queues were last empty */
    double stream_us;               /* when the graph was last empty */
    double fed_us;                  /* the latest decision that saw new tasks in a running graph */
    uint32_t fed_submissions;
    bool running;       /* a task has finished since `stream_us` */
    double bus_free_us; /* when the transfers planned so far should end */
    struct incr_graph graph;
    struct incr_group *active;
    int group_count, gated_groups;
    struct incr_group *groups[INCR_MAX_CLASSES]; /* lists, by class */
    struct incr_site sites[INCR_MAX_DEVICES];
    struct incr_seat seats[]; /* by worker */
};

static inline struct incr_datum *incr_datum_of(const struct incr_planner *planner,
                                               struct incr_use use)
{
    return incr_pool_at(&planner->graph.data, use.datum);
}

/* How long the transfers planned so far should still take. */
static inline double incr_bus_backlog_us(const struct incr_planner *planner, double now_us)
{
    return planner->bus_free_us > now_us ? planner->bus_free_us - now_us : 0;
}

/* The work that a task is expected to cost, given what its data has cost before. */
static inline double incr_effort(const struct incr_task *task)
{
    return task->work * task->weight;
}

#endif
