#include "scheduler/starpu/tracing.h"

#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>

void incr_tracing_begin(void)
{
    if (getenv(INCR_TRACING_VARIABLE) && starpu_get_env_number("STARPU_FXT_TRACE") > 0)
        starpu_fxt_start_profiling();
}

void incr_tracing_mark_clock(double started_us)
{
    if (!getenv(INCR_TRACING_VARIABLE))
        return;
    incr_tracing_begin(); /* the program may have stopped it since */
    char text[64];
    snprintf(text, sizeof text, INCR_CLOCK_EVENT "%.0f", starpu_timing_now() - started_us);
    starpu_fxt_trace_user_event_string(text);
}
