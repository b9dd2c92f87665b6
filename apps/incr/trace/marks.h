/* What the policy learned, as Paje records: a row for each codelet and device, with the curve of
 * its speed and a mark for each probe, change of speed and refusal. */
#ifndef INCR_TRACE_MARKS_H
#define INCR_TRACE_MARKS_H

#include "apps/incr/reports/report.h"

#include <stdio.h>

/* The layouts of our records, which belong in the trace's header. */
void incr_marks_write_header(FILE *stream);

/* Our types: once, after StarPU's. */
void incr_marks_write_types(FILE *stream);

/* One process's rows. `prefix` starts its containers' names, as in "0_", or is empty. `start_ms` is
 * the trace's time at the report's time 0. */
void incr_marks_write(const struct incr_report *report, const char *prefix, double start_ms,
                      FILE *stream);

#endif
