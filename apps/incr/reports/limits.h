/* What limited a run, as its report says. A report of the first release does not say, and then only
 * the bound on the work and a rough account are worked out. */
#ifndef INCR_REPORTS_LIMITS_H
#define INCR_REPORTS_LIMITS_H

#include "apps/incr/reports/report.h"

/* For a report whose other parts have been read from `document`. */
void incr_limits_read(struct incr_report *report, json_t *document);

/* `whole` has all the ranks' devices and codelets, and the limits of one rank. */
void incr_limits_widen(struct incr_report *whole);

/* The time of the best split of the work, at the mean speeds that the devices showed, with no
 * transfer, warm-up or dependency. The codelet `spared` counts for nothing, unless it is NULL. */
double incr_work_bound_us(const struct incr_report *report,
                          const struct incr_report_codelet *spared);

/* What the limit means for this run, as a clause. */
struct incr_text incr_limits_meaning(const struct incr_report *report);

/* For `incr report --json`: null if the report does not say. */
json_t *incr_limits_json(const struct incr_report *report);

#endif
