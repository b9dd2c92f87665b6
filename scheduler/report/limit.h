/* What limited a finished run: its lower bound, and where the time above that went. */
#ifndef INCR_REPORT_LIMIT_H
#define INCR_REPORT_LIMIT_H

#include "scheduler/graph/path.h"
#include "scheduler/report/causes.h"
#include "scheduler/report/run.h"

struct incr_limit {
    enum incr_cause cause; /* any but INCR_CAUSE_PLACEMENT */
    double bound_us;       /* the largest of the next three */
    double work_us, links_us;
    struct incr_path path;             /* without warm-ups; its largest part comes first */
    double above_us[INCR_CAUSE_COUNT]; /* these add up to the time above the bound */
    const char *linked_by;           /* what makes most of the path's edges; NULL if it has none */
    double chain_tasks, chain_bytes; /* on the path; of its last datum, if data links it */
    double unsent_us; /* that the program waited for results after the last task, at most */
};

/* Returns false if no task was timed, or without memory. */
bool incr_limit_find(const struct incr_run *run, struct incr_limit *limit);

/* How long the link was busy during the run, at least. */
double incr_link_us(const struct incr_run *run, int from, int to);

/* How many times longer than StarPU's figure its transfers have lately taken. */
double incr_link_slowdown(const struct incr_run *run, int from, int to);

#endif
