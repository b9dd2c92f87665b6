/* The reports of one run's ranks, as one report. */
#ifndef INCR_REPORTS_MERGE_H
#define INCR_REPORTS_MERGE_H

#include "apps/incr/reports/report.h"

/* In the order of their ranks. Ends the program unless each file is of another rank. */
struct incr_report *incr_ranks_read(char *const *paths, size_t count);

/* Frees `parts`. Devices are named after their rank, as in "rank 1 cpu", and codelets are matched
 * by name. A single report is returned as it is. */
struct incr_report incr_ranks_merge(struct incr_report *parts, size_t count);

#endif
