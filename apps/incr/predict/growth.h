/* How a program's work grows from one report to the next: in more tasks, in larger ones, or both.
 */
#ifndef INCR_PREDICT_GROWTH_H
#define INCR_PREDICT_GROWTH_H

#include "apps/incr/reports/workload.h"

struct incr_growth {
    struct incr_load *loads; /* by codelet; to be released by free() */
    /* The rest concerns the codelet that takes the most time. */
    const char *way;   /* "more_tasks", "larger_tasks" or "both"; NULL if the reports cannot tell */
    double low, high;  /* factors: how far the work itself may be off */
    const char *doubt; /* of the work, or NULL */
};

/* A codelet with the same work at every problem size does not state its tasks' sizes: it has no
 * flops, and no data that grows. This makes them proportional to the problem's size. */
void incr_size_tasks_by_run(struct incr_report *reports, size_t count, const double *run_sizes);

/* The run of that `size`: like `run_sizes`, or without them, a multiple of the largest run. */
struct incr_growth incr_grow(const struct incr_workload *workload, const double *run_sizes,
                             double size);

#endif
