#include "scheduler/starpu/compat.h"

/* The library is asked, since versions on both sides of that change share a soname. */
bool incr_prefetch_binds(void)
{
    int major = 0;
    int minor = 0;
    int release = 0;
    starpu_get_version(&major, &minor, &release);
    return major > 1 || minor > 4 || (minor == 4 && release > 12);
}

bool incr_task_failed(const struct starpu_task *task)
{
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
    return task->failed;
#else
    (void)task;
    return false;
#endif
}

bool incr_task_may_change(const struct starpu_task *task)
{
#ifdef STARPU_TRANSACTION
    if (task->transaction)
        return true;
#endif
#ifdef STARPU_BUBBLE
    if (task->bubble_func || task->cl->bubble_func)
        return true;
#endif
#ifdef STARPU_RECURSIVE_TASKS
    if (task->recursive_task_func || task->cl->recursive_task_func)
        return true;
#endif
    return task->prologue_callback_func;
}
