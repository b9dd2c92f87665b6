/* What a run's figures suggest changing. docs/report.md gives the rules. */
#ifndef INCR_REPORTS_ADVICE_H
#define INCR_REPORTS_ADVICE_H

#include "apps/incr/reports/report.h"

/* A new list of objects with `kind`, `title` and `text`; empty if nothing stands out. */
json_t *incr_advice(const struct incr_report *report);

#endif
