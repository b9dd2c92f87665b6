/* The figures of a report page, which `incr report --json` prints too. */
#ifndef INCR_REPORTS_ANALYSIS_H
#define INCR_REPORTS_ANALYSIS_H

#include "apps/incr/reports/report.h"

/* A new object: docs/report.md lists its fields. Codelets come in order of falling time. */
json_t *incr_analysis(const struct incr_report *report);

#endif
