/* The JSON report. docs/report.md defines its format. */
#ifndef INCR_REPORT_JSON_H
#define INCR_REPORT_JSON_H

#include "scheduler/report/run.h"

#include <stdio.h>

/* Returns false without memory, or if writing fails. */
bool incr_report_write_json(const struct incr_run *run, FILE *file);

#endif
