/* Linked into the policy for TSan, with --wrap=incr_witness_follow. StarPU is not instrumented, so
 * its spin locks are invisible, and under them it hands a task from the thread that submitted it to
 * the one that pushes or runs it. This tells TSan of that one edge, for each task. */
#include <sanitizer/tsan_interface.h>
#include <starpu.h>

static struct starpu_sched_policy inner, outer;

static void submit_hook(struct starpu_task *task)
{
    if (inner.submit_hook)
        inner.submit_hook(task);
    __tsan_release(task);
}

static int push_task(struct starpu_task *task)
{
    __tsan_acquire(task);
    return inner.push_task(task);
}

static void push_task_notify(struct starpu_task *task, int worker, int timed_as, unsigned context)
{
    __tsan_acquire(task);
    if (inner.push_task_notify)
        inner.push_task_notify(task, worker, timed_as, context);
}

typedef struct starpu_sched_policy *follow_function(struct starpu_sched_policy *policy);
follow_function follow __asm__("__real_incr_witness_follow");
follow_function follow_with_handover __asm__("__wrap_incr_witness_follow");

struct starpu_sched_policy *follow_with_handover(struct starpu_sched_policy *policy)
{
    if (!outer.push_task) {
        outer = inner = *policy;
        outer.submit_hook = submit_hook;
        outer.push_task = push_task;
        outer.push_task_notify = push_task_notify;
    }
    return follow(&outer);
}
