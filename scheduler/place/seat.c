#include "scheduler/place/seat.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/estimate/sample.h"
#include "scheduler/place/constants.h"
#include "scheduler/place/group.h"

#include <math.h>

/* The weight of one placement in a group's running cost of moves. */
static const double MOVE_MEMORY = 8;

/* Queues the task's transfers behind those already planned. Returns when they should end. */
static double book_transfers(struct incr_planner *planner, const struct incr_offer *offer,
                             double now_us)
{
    const struct incr_move *move = &offer->move;
    const double own_us = move->fetch_us + move->home_us;
    double wait_us = incr_bus_backlog_us(planner, now_us);
    /* Some machines have several buses, so the backlog is never put above full plans of such tasks.
     */
    if (own_us)
        wait_us = fmin(wait_us, BACKLOG_PLANS * PLAN_DEPTH *
                                    __builtin_popcount(planner->accelerators) * own_us);
    planner->bus_free_us = now_us + wait_us + own_us;
    if (planner->machine->devices[offer->device].accelerator) {
        float *rate = &offer->task->group->standings[offer->device].move_us_per_work;
        *rate += (move->share_us / incr_effort(offer->task) - *rate) / MOVE_MEMORY;
    }
    return move->fetch_us ? wait_us + move->fetch_us : 0;
}

void incr_seat_place(struct incr_planner *planner, const struct incr_offer *offer,
                     int implementation, double now_us)
{
    struct incr_task *task = offer->task;
    struct incr_seat *seat = &planner->seats[offer->worker];
    struct incr_cell *cell = incr_cell_of(task->group->class, offer->device, implementation);
    if (task->state == INCR_TASK_READY) {
        incr_group_dequeue(planner, task);
        if (!planner->ready)
            incr_backlog_note(planner->knowledge, planner->ready_since_us, now_us);
    }
    incr_group_leave(task);
    task->deferred = false;
    incr_move_commit(planner, task, offer->device);

    task->state = INCR_TASK_PLACED;
    task->placed = (struct incr_placed){.at_us = now_us,
                                        .arrival_us = book_transfers(planner, offer, now_us),
                                        .fetch_us = offer->move.fetch_us,
                                        .best_us = task->group->guessed ? 0 : offer->best_us,
                                        .worker = offer->worker,
                                        .implementation = implementation,

                                        .probe = !cell->tasks || offer->retry,
                                        .retry = offer->retry};
    cell->running++;
    planner->held++;
    planner->changed_us = planner->sites[offer->device].served_us = now_us;
    *(seat->last ? &seat->last->placed.next : &seat->first) = task;
    seat->last = task;
    planner->sites[offer->device].busy += !seat->held++;
    if (!seat->unhanded)
        seat->unhanded = task;
    atomic_store_explicit(&seat->planned, seat->planned + 1, memory_order_relaxed);
}

struct incr_task *incr_seat_hand_over(struct incr_seat *seat)
{
    struct incr_task *task = seat->unhanded;
    if (task) {
        seat->unhanded = task->placed.next;
        atomic_store_explicit(&seat->planned, seat->planned - 1, memory_order_relaxed);
    }
    return task;
}

void incr_seat_release(struct incr_planner *planner, struct incr_task *task)
{
    struct incr_seat *seat = &planner->seats[task->placed.worker];
    const int device = planner->machine->workers[task->placed.worker].device;
    struct incr_task *before = NULL;
    for (struct incr_task *other = seat->first; other != task; other = other->placed.next)
        before = other;
    *(before ? &before->placed.next : &seat->first) = task->placed.next;
    if (seat->last == task)
        seat->last = before;
    planner->sites[device].busy -= !--seat->held;
    planner->held--;
    incr_cell_of(task->group->class, device, task->placed.implementation)->running--;
}

void incr_seat_recall(struct incr_planner *planner, int worker)
{
    for (struct incr_task *task; (task = incr_seat_hand_over(&planner->seats[worker]));) {
        incr_seat_release(planner, task);
        incr_group_join(planner, task->group, task);
        task->queued.since = planner->graph.submissions;
        incr_group_enqueue(planner, task);
    }
}
