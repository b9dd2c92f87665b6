#include "scheduler/starpu/tracing.h"

#include "scheduler/report/decision.h"

#include <errno.h>
#include <limits.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Guarded by the lock, and so kept in memory until the end. */
static FILE *decisions;
static char *kept;
static size_t kept_bytes;
static const struct incr_knowledge *known;

static bool is_tracing(void)
{
    return starpu_get_env_number("STARPU_FXT_TRACE") > 0;
}

void incr_tracing_begin(void)
{
    if (getenv(INCR_TRACING_VARIABLE) && is_tracing())
        starpu_fxt_start_profiling();
}

static void keep_decision(const struct incr_task *task, double waited_us)
{
    const struct incr_placed *placed = &task->placed;
    const struct incr_decision decision = {
        .start_us = task->start_us - known->meter->started_us,
        .time_us = task->end_us - task->start_us,
        .predicted_us = placed->time_us,
        .waited_us = waited_us,
        .slack_us = placed->slack_us,
        .end_us = task->end_us - placed->at_us,
        .rival_us = placed->rival_us,
        .job = task->job,
        .codelet = task->group->class->codelet->index,
        .worker = task->worker,
        .device = known->machine.workers[task->worker].device,
        .rival = placed->reason == INCR_REASON_PINNED ? -1 : placed->rival,
        .reason = placed->reason,
        .untried = placed->untried || placed->reason == INCR_REASON_PROBE,
        .version = INCR_DECISION_VERSION};
    fwrite_unlocked(&decision, sizeof decision, 1, decisions);
}

incr_meter_hook *incr_tracing_keep_decisions(const char *report,
                                             const struct incr_knowledge *knowledge)
{
    known = knowledge;
    decisions =
        getenv(INCR_TRACING_VARIABLE) && *report ? open_memstream(&kept, &kept_bytes) : NULL;
    return decisions ? keep_decision : NULL;
}

static void write_decisions(const char *report)
{
    char path[PATH_MAX + sizeof INCR_DECISIONS_SUFFIX];
    snprintf(path, sizeof path, "%s" INCR_DECISIONS_SUFFIX, report);
    FILE *file = fclose(decisions) == 0 ? fopen(path, "we") : NULL;
    const bool written = file && fwrite(kept, 1, kept_bytes, file) == kept_bytes;
    if (!file || fclose(file) != 0 || !written)
        fprintf(stderr, "starpu-incremental: cannot keep the decisions for the trace: %s\n",
                strerror(errno));
    free(kept);
    decisions = NULL;
}

void incr_tracing_end(const char *report, double started_us)
{
    if (decisions)
        write_decisions(report);
    if (!is_tracing())
        return;
    incr_tracing_begin(); /* the program may have stopped it since */
    char text[64];
    snprintf(text, sizeof text, INCR_CLOCK_EVENT "%.0f", starpu_timing_now() - started_us);
    starpu_fxt_trace_user_event_string(text);
}
