#include "scheduler/place/load.h"

#include "scheduler/place/queue.h"

#include <math.h>

static double positive(double value)
{
    return value > 0 ? value : 0;
}

static double expected_end_us(const struct incr_placed *placed)
{
    return placed->at_us + placed->wait_us + placed->time_us;
}

double incr_load_idle_share(const struct incr_load *load, double recent_us, double now_us)
{
    const double open_us =
        load->occupations || !load->emptied_us ? 0 : fabs(now_us - load->emptied_us);
    return (load->gaps_us * exp(-fabs(now_us - load->refilled_us) / recent_us) + open_us) /
           recent_us;
}

void incr_load_occupy(struct incr_load *load, double recent_us, double now_us)
{
    if (!load->occupations) {
        load->gaps_us = recent_us * fmin(1, incr_load_idle_share(load, recent_us, now_us));
        load->refilled_us = now_us;
    }
    load->occupations++;
}

void incr_load_relieve(struct incr_load *load, double now_us)
{
    load->occupations--;
    load->emptied_us = now_us;
}

void incr_load_add(struct incr_load *load, struct incr_task *task, double recent_us)
{
    incr_load_occupy(load, recent_us, task->placed.at_us);
    task->placed.neighbours[INCR_FRONT] = load->newest;
    *(load->newest ? &load->newest->placed.neighbours[INCR_BACK] : &load->oldest) = task;
    load->newest = task;
    load->held++;
    load->ends_us += expected_end_us(&task->placed);
}

void incr_load_remove(struct incr_load *load, struct incr_task *task, double now_us)
{
    incr_load_relieve(load, now_us);
    struct incr_task *before = task->placed.neighbours[INCR_FRONT];
    struct incr_task *after = task->placed.neighbours[INCR_BACK];
    *(before ? &before->placed.neighbours[INCR_BACK] : &load->oldest) = after;
    *(after ? &after->placed.neighbours[INCR_FRONT] : &load->newest) = before;
    load->ends_us = --load->held ? load->ends_us - expected_end_us(&task->placed) : 0;
}

/* Below zero if the task is overdue. */
static double remaining_us(const struct incr_task *task, int device, double now_us)
{
    const struct incr_placed *placed = &task->placed;
    if (atomic_load_explicit(&task->end_us, memory_order_relaxed))
        return 0;
    const double time_us = task->group->class->forecasts[device].us_per_work * incr_effort(task);
    const double start_us = atomic_load_explicit(&task->start_us, memory_order_relaxed);
    return time_us +
           (start_us ? start_us - now_us : positive(placed->at_us + placed->wait_us - now_us));
}

/* Cores may be hundreds, so their tasks are not looked at one by one. */
struct incr_backlog incr_load_backlog(const struct incr_load *load,
                                      const struct incr_machine *machine, int device, int members,
                                      double now_us)
{
    if (!load->oldest)
        return (struct incr_backlog){0};
    const bool full = load->held >= members;
    const double first_us = remaining_us(load->oldest, device, now_us);
    if (!machine->devices[device].accelerator)
        return (struct incr_backlog){positive(load->ends_us - load->held * now_us),
                                     full ? fabs(first_us) : 0};
    double left_us = positive(first_us);
    for (const struct incr_task *task = load->oldest; (task = task->placed.neighbours[INCR_BACK]);)
        left_us += positive(remaining_us(task, device, now_us));
    return (struct incr_backlog){left_us, full ? left_us / members + positive(-first_us) : 0};
}
