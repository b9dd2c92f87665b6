#include "scheduler/starpu/tracing.h"

#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_tracing(void)
{
    return starpu_get_env_number("STARPU_FXT_TRACE") > 0;
}

void incr_tracing_begin(void)
{
    if (getenv(INCR_TRACING_VARIABLE) && is_tracing())
        starpu_fxt_start_profiling();
}

void incr_tracing_mark_clock(double started_us)
{
    if (!is_tracing())
        return;
    incr_tracing_begin(); /* the program may have stopped it since */
    char text[64];
    snprintf(text, sizeof text, INCR_CLOCK_EVENT "%.0f", starpu_timing_now() - started_us);
    starpu_fxt_trace_user_event_string(text);
}
