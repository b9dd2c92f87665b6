/* The policy's part in `incr trace`. It does nothing while tasks run. */
#ifndef INCR_STARPU_TRACING_H
#define INCR_STARPU_TRACING_H

/* Set by `incr trace`. */
#define INCR_TRACING_VARIABLE "INCR_PRIVATE_TRACING"

/* Starts the text of an FxT event. The report's time at that event follows, in microseconds. */
#define INCR_CLOCK_EVENT "incremental clock "

/* Under `incr trace`, switches recording on, even if the program starts with it off. */
void incr_tracing_begin(void);

/* Records the event that ties the report's clock, which counts from `started_us`, to FxT's. */
void incr_tracing_mark_clock(double started_us);

#endif
