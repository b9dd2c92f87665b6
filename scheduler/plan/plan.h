/* The plan: prices, the work that is left, and each task's turn and due time. It is rebuilt now and
 * then, a slice at a time, and only counts tasks in and out between two rebuilds. */
#ifndef INCR_PLAN_PLAN_H
#define INCR_PLAN_PLAN_H

#include "scheduler/plan/price.h"
#include "scheduler/plan/walk.h"

/* What a rebuild asks of the plan's owner. */
struct incr_plan_hooks {
    /* Before a task is walked: a chance to find its size and its successors. Returns the steps. */
    int (*prepare)(void *context, struct incr_task *task);
    /* Sets its `turn`, for whoever keeps ready tasks in that order. */
    void (*set_turn)(void *context, struct incr_task *task, double turn);
    void *context;
};

enum incr_plan_stage {
    INCR_PLAN_DONE,
    INCR_PLAN_GROUPS,
    INCR_PLAN_PATHS,
    INCR_PLAN_DUES
};

/* Set the first three fields, and leave the rest zero. */
struct incr_plan {
    struct incr_knowledge *knowledge;
    struct incr_graph *graph;
    struct incr_plan_hooks hooks;

    bool results_leave; /* the program sends its results home while tasks run */
    bool hidden_edges;  /* it has dependencies that data does not show */
    struct incr_prices prices;
    double work_us;      /* the machine's time for the counted tasks that are not placed */
    double core_work_us; /* one core's time for those that no accelerator does faster */
    double core_tasks;   /* and how many they are */
    double path_end_us;  /* when the paths behind the placed tasks can end */
    struct incr_group *groups;

    enum incr_plan_stage stage;
    struct incr_group **next_group;
    bool stale;                     /* something has changed that the last rebuild did not know */
    bool with_edges;                /* that rebuild walked the graph */
    int effort;                     /* what it took apart from that, in steps */
    uint32_t submissions, finishes; /* the graph's counts at that rebuild */
    uint64_t surprises;             /* and the knowledge's */
    double rebuilt_us, sliced_us;
    struct incr_walk walk;

    /* A program that submits through a window keeps feeding a graph that never drains. */
    struct incr_stream {
        double began_us, fed_us;
        uint32_t began_finishes, fed_finishes, fed_submissions;
    } stream;
};

/* The outlook at one moment. Times count from then. */
struct incr_horizon {
    double end_us;    /* the soonest that the run can end */
    double work_us;   /* the same, if no task had to wait for another */
    double unseen_us; /* any task is taken to be due at least this long before the end */
};

void incr_plan_add_members(struct incr_plan *plan, int device, int count);

/* A task enters the plan when it is submitted, and leaves it when it is placed or dropped. It
 * counts in the horizon once it is ready, or has a due time. */
void incr_plan_enter(struct incr_plan *plan, struct incr_task *task);
void incr_plan_count(struct incr_plan *plan, struct incr_task *task);
void incr_plan_leave(struct incr_plan *plan, struct incr_task *task);

/* A task became ready; one was placed; a transfer was requested; the graph has just emptied. */
void incr_plan_note_ready(struct incr_plan *plan, const struct incr_task *task);
void incr_plan_note_start(struct incr_plan *plan, const struct incr_task *task, double now_us);
void incr_plan_note_transfer(struct incr_plan *plan, int from, int to, double time_us);
void incr_plan_note_drained(struct incr_plan *plan);

/* Starts a rebuild if one is due, and does one slice of it. Returns whether that completed it. */
bool incr_plan_update(struct incr_plan *plan, double now_us);

/* `running_us` is the machine's time for what is left of the placed tasks, and `ready_us` the
 * earliest that a ready task is due to start, before the end. */
struct incr_horizon incr_plan_horizon(const struct incr_plan *plan, double running_us,
                                      double ready_us, double now_us);

/* The time that counts as "lately". */
double incr_plan_recent_us(const struct incr_plan *plan);

#endif
