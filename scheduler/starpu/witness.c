#include "scheduler/starpu/witness.h"

#include <fcntl.h>
#include <starpu.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Both are set once, during starpu_init, before any worker starts. */
static const struct starpu_sched_policy *followed;
static struct starpu_sched_policy reporting_copy;

static atomic_bool got_task;

/* The file is never created here: a rank on another host has nobody listening. */
__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    const char *path = getenv(INCR_WITNESS_VARIABLE);
    const int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vdprintf(file, format, arguments);
    va_end(arguments);
    close(file);
}

static void init_and_report(unsigned context)
{
    note("started %s\n", followed->policy_name);
    followed->init_sched(context);
}

static void report_task(void)
{
    if (!atomic_load_explicit(&got_task, memory_order_relaxed) && !atomic_exchange(&got_task, 1)) {
        const unsigned cpus = starpu_cpu_worker_get_count();
        note("ran %s %u %u\n", followed->policy_name, cpus, starpu_worker_get_count() - cpus);
    }
}

static int push_and_report(struct starpu_task *task)
{
    report_task();
    return followed->push_task(task);
}

static void notify_and_report(struct starpu_task *task, int worker, int timed_as, unsigned context)
{
    if (task->tag_id == INCR_WITNESS_LOOP_TAG)
        report_task();
    if (followed->push_task_notify)
        followed->push_task_notify(task, worker, timed_as, context);
}

struct starpu_sched_policy *incr_witness_follow(struct starpu_sched_policy *policy)
{
    if (!followed && policy && policy->policy_name && getenv(INCR_WITNESS_VARIABLE)) {
        followed = policy;
        reporting_copy = *policy;
        reporting_copy.init_sched = init_and_report;
        reporting_copy.push_task = push_and_report;
        reporting_copy.push_task_notify = notify_and_report;
    }
    return followed && policy == followed ? &reporting_copy : policy;
}

void incr_witness_declined(void)
{
    note("declined\n");
}
