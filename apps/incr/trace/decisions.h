/* Why each task went where it did: as a CSV file, and as words for the task in the trace. */
#ifndef INCR_TRACE_DECISIONS_H
#define INCR_TRACE_DECISIONS_H

#include "apps/incr/reports/report.h"
#include "scheduler/report/decision.h"

/* Those of one process, in the order of StarPU's job numbers. */
struct incr_decisions {
    const struct incr_report *report;
    size_t count;
    struct incr_decision *items; /* to be released by free() */
};

/* Reads and removes the file that the policy left beside the report. Without one there are none. */
struct incr_decisions incr_decisions_take(const struct incr_report *report);

void incr_decisions_write_csv(const struct incr_decisions *ranks, size_t count, const char *path);

/* One line with no comma or quote, to be released by free(); NULL for a job with no decision.
 * `start_us`, on the report's clock, tells the runs of one job apart. */
char *incr_decision_words(const struct incr_decisions *decisions, unsigned long job,
                          double start_us);

#endif
