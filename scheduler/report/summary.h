/* The table that STARPU_INCREMENTAL_SUMMARY asks for. */
#ifndef INCR_REPORT_SUMMARY_H
#define INCR_REPORT_SUMMARY_H

#include "scheduler/report/run.h"

#include <stdio.h>

void incr_report_write_summary(const struct incr_run *run, FILE *file);

#endif
