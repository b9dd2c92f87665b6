#include "scheduler/starpu/tracing.h"

#include "scheduler/report/decision.h"

#include <errno.h>
#include <limits.h>
#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Guarded by the lock. */
static FILE *decisions;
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

static uint32_t job_of(void *task)
{
    return starpu_task_get_job_id(task);
}

static void keep_decision(const struct incr_task *task, double waited_us)
{
    const struct incr_placed *placed = &task->placed;
    const struct incr_decision decision = {
        .start_us = placed->start_us - known->meter->started_us,
        .time_us = placed->end_us - placed->start_us,
        .predicted_us = placed->time_us,
        .waited_us = waited_us,
        .slack_us = placed->slack_us,
        .end_us = placed->end_us - placed->at_us,
        .rival_us = placed->rival_us,
        .job = placed->job,
        .codelet = task->group->class->codelet->index,
        .worker = placed->worker,
        .device = known->machine.workers[placed->worker].device,
        .rival = placed->reason == INCR_REASON_PINNED ? -1 : placed->rival,
        .reason = placed->reason,
        .untried = placed->untried || placed->reason == INCR_REASON_PROBE,
        .version = INCR_DECISION_VERSION};
    fwrite_unlocked(&decision, sizeof decision, 1, decisions);
}

static void complain(void)
{
    fprintf(stderr, "starpu-incremental: cannot keep the decisions for the trace: %s\n",
            strerror(errno));
}

void incr_tracing_keep_decisions(const char *report, const struct incr_knowledge *knowledge,
                                 struct incr_meter_hooks *hooks)
{
    static char buffer[1 << 16]; /* so that few tasks wait for a write */
    if (!getenv(INCR_TRACING_VARIABLE) || !*report)
        return;
    char path[PATH_MAX + sizeof INCR_DECISIONS_SUFFIX];
    snprintf(path, sizeof path, "%s" INCR_DECISIONS_SUFFIX, report);
    decisions = fopen(path, "we");
    if (!decisions) {
        complain();
        return;
    }
    setvbuf(decisions, buffer, _IOFBF, sizeof buffer);
    known = knowledge;
    hooks->identify = job_of;
    hooks->record = keep_decision;
}

void incr_tracing_end(double started_us)
{
    if (decisions && fclose(decisions) != 0)
        complain();
    decisions = NULL;
    if (!is_tracing())
        return;
    incr_tracing_begin(); /* the program may have stopped it since */
    char text[64];
    snprintf(text, sizeof text, INCR_CLOCK_EVENT "%.0f", starpu_timing_now() - started_us);
    starpu_fxt_trace_user_event_string(text);
}
