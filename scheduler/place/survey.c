#include "scheduler/place/survey.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/group.h"

#include <math.h>

struct bounds {
    double area_us; /* if all workers could share every task */
    double path_us; /* the critical path, with each task on its best device */
};

/* The time left of a running task. One that is overdue is taken to last as long again. */
static double remaining_us(const struct incr_planner *planner, const struct incr_task *task,
                           int device, double expected_us, double elapsed_us)
{
    if (elapsed_us <= expected_us)
        return expected_us - elapsed_us;
    struct incr_class *class = task->group->class;
    float *slowdown = &task->group->standings[device].slowdown;
    if (task->placed.best_us)
        *slowdown = fmax(*slowdown, elapsed_us / task->placed.best_us);
    if (!planner->machine->devices[device].accelerator &&
        class->forecasts[device].basis != INCR_BASIS_MEASURED)
        incr_forecast_raise(class, device, elapsed_us / incr_effort(task));
    return elapsed_us - expected_us;
}

static double held_backlog_us(struct incr_planner *planner, int worker, double now_us,
                              struct bounds *bounds)
{
    const struct incr_worker *self = &planner->machine->workers[worker];
    double backlog_us = 0;
    for (const struct incr_task *task = planner->seats[worker].first; task;
         task = task->placed.next) {
        if (atomic_load_explicit(&task->placed.end_us, memory_order_relaxed))
            continue;
        struct incr_group *group = task->group;
        incr_group_refresh(planner, group);
        const double effort = incr_effort(task);
        const double time_us =
            incr_group_time_us(planner, group, self->device, effort) * self->pace;
        const double start_us = atomic_load_explicit(&task->placed.start_us, memory_order_relaxed);
        double left_us = time_us;
        if (start_us)
            left_us =
                remaining_us(planner, task, self->device, time_us, fmax(0, now_us - start_us));
        else
            backlog_us = fmax(backlog_us, task->placed.at_us + task->placed.arrival_us - now_us);
        backlog_us += left_us;

        bounds->area_us += fmin(1, left_us / time_us) * group->fluid_us_per_work * effort;
        bounds->path_us = fmax(bounds->path_us,
                               task->after_us + fmin(backlog_us, group->best_us_per_work * effort));
    }
    return backlog_us;
}

/* A device that ignores ready tasks is paused, or busy in another context. The longer that has
 * lasted, the longer it is taken to last, so that others soon stop waiting for it. */
static double lateness_us(const struct incr_planner *planner, const struct incr_site *site,
                          double now_us)
{
    if (site->declined == planner->generation)
        return 0;
    return fmax(0, now_us - fmax(site->seen_us, planner->ready_since_us));
}

/* A core that was set apart as slow stands for its device only if all were. */
static bool is_sooner(const struct incr_planner *planner, int worker, int other)
{
    const bool slow = planner->machine->workers[worker].pace > 1;
    if (slow != (planner->machine->workers[other].pace > 1))
        return !slow;
    return planner->seats[worker].backlog_us < planner->seats[other].backlog_us;
}

static void survey_workers(struct incr_planner *planner, struct incr_survey *survey,
                           struct bounds *bounds)
{
    const double now_us = survey->now_us;
    double longest_us = 0;
    INCR_EACH_BIT (d, planner->devices)
        planner->sites[d].soonest = -1;
    for (int w = 0; w < planner->machine->worker_count; w++) {
        struct incr_seat *seat = &planner->seats[w];
        struct incr_site *site = &planner->sites[planner->machine->workers[w].device];
        if (!seat->member)
            continue;
        seat->backlog_us = seat->held ? held_backlog_us(planner, w, now_us, bounds)
                                      : lateness_us(planner, site, now_us);

        if (seat->last &&
            !(planner->accelerators & INCR_BIT(planner->machine->workers[w].device)) &&
            seat->backlog_us + seat->last->after_us > longest_us) {
            longest_us = seat->backlog_us + seat->last->after_us;
            survey->critical_on_core = seat->last;
        }
        if (site->soonest < 0 || is_sooner(planner, w, site->soonest))
            site->soonest = w;
    }
}

static bool best_on_cores(const struct incr_planner *planner, const struct incr_group *group)
{
    const double work = group->class->work;
    INCR_EACH_BIT (d, group->devices & planner->accelerators)
        if (incr_group_time_us(planner, group, d, work) / work <= group->best_us_per_work)
            return false;
    return true;
}

static void survey_groups(struct incr_planner *planner, struct incr_survey *survey,
                          struct bounds *bounds)
{

    for (struct incr_group *group = planner->active; group; group = group->next_active) {
        incr_group_refresh(planner, group);
        bounds->area_us += group->unplaced_work * group->fluid_us_per_work * group->level *
                           (group->guessed ? GUESSED_AREA_SHARE : 1);
        survey->core_work_pending |= group->unplaced && best_on_cores(planner, group);
        INCR_EACH_BIT (node, group->filled_queues) {
            const struct incr_task *first = group->queues[node].ends[INCR_FRONT];

            bounds->path_us = fmax(bounds->path_us,
                                   first->after_us + group->best_us_per_work * incr_effort(first));
        }
    }
}

/* A program that submits through a window keeps feeding a graph that never drains. If its tasks
 * are independent, a share of the time that this has gone on is taken to be still ahead. If they
 * are not, even those that seem to have no successors will get some. */
static void survey_window(struct incr_planner *planner, struct incr_survey *survey)
{
    if (planner->running && planner->fed_submissions != planner->graph.submissions)
        planner->fed_us = survey->now_us;
    planner->fed_submissions = planner->graph.submissions;
    if (planner->fed_us <= planner->stream_us ||
        survey->now_us - planner->fed_us > survey->horizon_us)
        return;
    if (planner->graph.has_edges)
        survey->unseen_after_us = UNSEEN_SHARE * survey->horizon_us;
    else
        survey->coming_us = STREAM_FORECAST * (planner->fed_us - planner->stream_us);
}

struct incr_survey incr_survey(struct incr_planner *planner, double now_us)
{
    struct incr_survey survey = {.now_us = now_us, .quiet_us = now_us - planner->changed_us};
    struct bounds bounds = {0};
    survey_workers(planner, &survey, &bounds);
    survey_groups(planner, &survey, &bounds);
    survey.horizon_us = fmax(bounds.area_us, bounds.path_us);
    survey_window(planner, &survey);
    survey.stretch = bounds.path_us ? 1 + STRETCH * (survey.horizon_us / bounds.path_us - 1) : 1;
    return survey;
}
