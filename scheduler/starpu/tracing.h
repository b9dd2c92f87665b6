/* The policy's part in `incr trace`. */
#ifndef INCR_STARPU_TRACING_H
#define INCR_STARPU_TRACING_H

#include "scheduler/graph/meter.h"

/* Set by `incr trace`. */
#define INCR_TRACING_VARIABLE "INCR_PRIVATE_TRACING"

/* Starts the text of an FxT event. The report's time at that event follows, in microseconds. */
#define INCR_CLOCK_EVENT "incremental clock "

/* Under `incr trace`, switches recording on, even if the program starts with it off. */
void incr_tracing_begin(void);

/* Under `incr trace`, returns the meter's hook that keeps each task's decision; else NULL. */
incr_meter_hook *incr_tracing_keep_decisions(const char *report,
                                             const struct incr_knowledge *knowledge);

/* Writes those in a file beside `report`, and records the event that ties the report's clock, which
 * counts from `started_us`, to FxT's. */
void incr_tracing_end(const char *report, double started_us);

#endif
