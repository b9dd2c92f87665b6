#include "scheduler/starpu/edges.h"

enum {
    MOST_VISITS = 512
};

static _Thread_local bool submits;

void incr_edges_see_submitter(void)
{
    submits = true;
}

static bool is_named(const struct starpu_task *task, const char *name)
{
    return task && task->name && strcmp(task->name, name) == 0;
}

/* starpu_data_wont_use() and a send both reach a policy as an asynchronous acquisition. The first
 * is released at once, in its own callback, and the second later, by the thread that drives MPI. */
enum incr_mark_kind incr_edges_see_joint(struct incr_context *context,
                                         const struct starpu_task *task)
{
    enum incr_mark_kind kind = task->synchronous ? INCR_MARK_WAIT : INCR_MARK_JOINT;
    const bool starpus = task->name && strncmp(task->name, "_starpu_", 8) == 0;
    if (starpus && is_named(task, "_starpu_data_acquire_cb_pre")) {
        kind = INCR_MARK_ACQUIRE;
        if (!context->acquires)
            context->acquires = true;
    } else if (starpus && is_named(task, "_starpu_data_acquire_cb_release")) {
        if (is_named(starpu_task_get_current(), "_starpu_data_acquire_cb_pre"))
            context->released_at_once++;
        else if (!submits)
            context->released_later++;
    }
    struct incr_planner *planner = context->planner;
    if (!planner)
        return kind;
    if (!starpus || context->released_later)
        incr_planner_look_for_edges(planner);
    if (context->acquires)
        incr_planner_results_leave(planner, incr_context_results_leave(context));
    return kind;
}

/* All that waits for a task stays alive as long as the task has not started. Brief tasks
 * are too many to follow. */
int incr_edges_successors(void *context, struct incr_task *task, struct incr_task **found, int room)
{
    const struct incr_context *self = context;
    struct starpu_task *visits[MOST_VISITS];
    int visit_count = starpu_task_get_task_succs(task->user, MOST_VISITS, visits), count = 0;
    for (int i = 0; i < visit_count && count < room; i++) {
        const struct incr_mark mark = incr_mark_of(visits[i]);
        if (mark.kind == INCR_MARK_NONE || visits[i]->sched_ctx != self->id)
            continue;
        task->awaited |=
            mark.kind == INCR_MARK_WAIT || (mark.kind == INCR_MARK_ACQUIRE && self->released_later);
        if (mark.kind == INCR_MARK_RECORD)
            count += (found[count] = incr_mark_record(mark, visits[i])) != NULL;
        else if (!mark.again && mark.kind != INCR_MARK_BRIEF)
            visit_count += starpu_task_get_task_succs(visits[i], MOST_VISITS - visit_count,
                                                      visits + visit_count);
    }
    return count;
}
