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

/* Under `incr trace`, sets the `hooks` that keep each task's decision in a file beside `report`. */
void incr_tracing_keep_decisions(const char *report, const struct incr_knowledge *knowledge,
                                 struct incr_meter_hooks *hooks);

/* Closes that file, and records the event that ties the report's clock, which counts from
 * `started_us`, to FxT's. */
void incr_tracing_end(double started_us);

#endif
