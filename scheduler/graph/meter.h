/* Measures what tasks and workers waited for. It exists only if a summary or report was asked for,
 * and no decision depends on it. The caller serialises every call. */
#ifndef INCR_GRAPH_METER_H
#define INCR_GRAPH_METER_H

#include "scheduler/graph/graph.h"
#include "scheduler/graph/path.h"

/* Hears of each task that was timed. */
typedef void incr_meter_hook(const struct incr_task *task, double waited_us);

/* A task's. */
struct incr_stamp {
    double submitted_us, ready_us, dry_us;
    struct incr_path before; /* the longest that leads to it by other edges than its data's */
};

/* A datum's. */
struct incr_whereabouts {
    uint32_t nodes;     /* that have a copy, as far as tasks show */
    float unsent_bytes; /* in the memory ... */
    int writer;         /* ... where it was last written */
    struct incr_trail trail;
};

struct incr_meter {
    incr_meter_hook *hook; /* may be NULL */
    double started_us;
    struct incr_path longest;

    /* The policy is dry while it has no task to place, ready or not. Only spells that a submission
     * has ended count. */
    double dry_us;
    double rushed_us;    /* the part of it that StarPU needs for a submission in any case */
    double dry_since_us; /* negative if it is not dry */

    double unsent_bytes[INCR_MAX_NODES]; /* of results that no task has read in their home since */

    struct incr_meter_worker {
        double free_us, dry_us;  /* the clock and the meter's `dry_us` as its last task ended */
        struct incr_waits waits; /* all of its dry time is under `submission_us` */
        uint64_t ended;          /* that task's sequence plus one ... */
        struct incr_path path;   /* ... and the longest path that it ends */
    } workers[INCR_MAX_WORKERS];

    /* An accelerator's first task of a codelet may compile it. */
    struct incr_first_task {
        float time_us, work;
    } firsts[INCR_MAX_CODELETS][INCR_MAX_DEVICES];
};

/* Returns NULL without memory. Most of it is never touched. To be released by free(). */
struct incr_meter *incr_meter_create(incr_meter_hook *hook, double started_us);

/* Without memory, a task is not measured. */
void incr_meter_submit(struct incr_meter *meter, const struct incr_graph *graph,
                       struct incr_task *task, double now_us);
void incr_meter_ready(struct incr_meter *meter, const struct incr_task *task, double now_us);
/* `unplaced` counts the tasks that are left, ready or not. */
void incr_meter_place(struct incr_meter *meter, const struct incr_task *task, uint32_t unplaced);

/* For a task that was timed and learned from. Also adds to the knowledge's transfer times what
 * placement cannot see: waits before it, and those of tasks that are tied to a worker. */
void incr_meter_finish(struct incr_knowledge *knowledge, const struct incr_graph *graph,
                       const struct incr_task *task);

/* The waits of all the device's workers, until `end_us`. */
struct incr_waits incr_meter_waits(const struct incr_knowledge *knowledge, int device,
                                   double end_us);

/* What the codelet's first task on the device took beyond the usual. */
double incr_meter_warm_up_us(const struct incr_meter *meter, const struct incr_codelet *codelet,
                             int device);

#endif
