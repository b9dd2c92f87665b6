#include "scheduler/place/view.h"

#include "scheduler/place/constants.h"
#include "scheduler/place/idle.h"
#include "scheduler/plan/constants.h"

#include <math.h>

/* How long before the end the most urgent ready task is due to start, among those in main memory
 * and on `node`. What is urgent elsewhere shows in the tasks that run there. Also notes the first
 * turn among them, and the highest priority in stock. */
static double most_urgent_us(struct incr_view *view, int node)
{
    const struct incr_ready *ready = &view->planner->ready;
    view->first_turn = INFINITY;
    view->stock_priority = INT64_MIN;
    const int nodes[] = {INCR_HOST, node};
    double most_us = 0;
    INCR_EACH_BIT (lane, ready->lanes_in_use)
        for (int i = 0; i < (node > INCR_HOST ? 4 : 2); i++) {
            const struct incr_task *first =
                ready->lanes[lane].queues[nodes[i / 2]][i % 2].ends[INCR_FRONT];
            if (first && first->due_us + incr_best_us(first) > most_us)
                most_us = first->due_us + incr_best_us(first);
            if (first && i == 2 && first->priority > view->stock_priority)
                view->stock_priority = first->priority;
            if (first && incr_turn_of(first) < view->first_turn)
                view->first_turn = incr_turn_of(first);
        }
    return most_us;
}

static double ready_work_us(const struct incr_ready *ready)
{
    double work_us = 0;
    INCR_EACH_BIT (lane, ready->lanes_in_use) {
        const struct incr_group *group = ready->lanes[lane].group;
        if (group->unplaced)
            work_us +=
                group->unplaced_work * group->ready / group->unplaced * group->fluid_us_per_work;
    }
    return work_us;
}

/* StarPU does not say when a kernel is done whose end the program holds back. After this long, it
 * is taken to be. */
static const double OVERDUE_US = 1e6;

static bool is_long_overdue(const struct incr_planner *planner, int worker, double now_us)
{
    const int device = incr_device_of(planner, worker);
    for (const struct incr_task *task = planner->devices[device].load.oldest; task;
         task = task->placed.neighbours[INCR_BACK]) {
        const double start_us = task->start_us;
        if (task->worker == worker &&
            (!start_us || now_us - start_us < OVERDUE_US + 2 * task->placed.time_us))
            return false;
    }
    return true;
}

void incr_view_open(struct incr_view *view, struct incr_planner *planner, int worker, double now_us)
{
    const struct incr_machine *machine = planner->machine;
    const struct incr_prices *prices = &planner->plan.prices;
    view->planner = planner;
    view->worker = worker;
    view->device = machine->workers[worker].device;
    view->node = machine->devices[view->device].node;
    view->accelerator = machine->devices[view->device].accelerator;
    view->free = !planner->workers[worker].held || is_long_overdue(planner, worker, now_us);
    view->starved = false;
    view->now_us = now_us;

    double running_us = 0;
    for (int d = 0; d < machine->device_count; d++) {
        view->wait_us[d] = INFINITY;
        if (!prices->members[d])
            continue;
        const struct incr_backlog backlog =
            incr_load_backlog(&planner->devices[d].load, machine, d, prices->members[d], now_us);
        running_us += prices->worker[d] * backlog.left_us;
        view->wait_us[d] = backlog.wait_us;
        /* A device that ignores ready tasks is paused, or busy in another context. It is taken to
         * stay so for as long again, so that no task waits for it for ever. */
        const double silent_us =
            now_us - fmax(planner->devices[d].seen_us, planner->ready_since_us);
        if (incr_idle_has_worker(planner, d) && silent_us > 0)
            view->wait_us[d] = silent_us;
    }
    const int node = machine->nodes[view->node].remote
                         ? view->node
                         : incr_ready_fullest(&planner->ready, machine, view->node);
    view->horizon =
        incr_plan_horizon(&planner->plan, running_us, most_urgent_us(view, node), now_us);
    view->ready_us = ready_work_us(&planner->ready);
    view->us_per_turn = view->horizon.work_us / planner->graph.live;
}

/* A task that commutes on several pieces of data holds some while it waits for the rest. So any
 * number of tasks may be queued behind a ready one on such data, in an order that nothing shows. */
static bool may_head_convoy(const struct incr_graph *graph, const struct incr_task *task)
{
    for (int i = 0; i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(graph, task->uses[i]);
        if (task->uses[i].order == INCR_ORDER_COMMUTE && datum->tangled && datum->writers > 1)
            return true;
    }
    return false;
}

/* A task whose successors the plan does not know may be critical. But no ready task waits for it,
 * so all of their work can be done in the meantime, as far as the path behind it allows. */
double incr_due_us(const struct incr_view *view, const struct incr_task *task)
{
    const struct incr_graph *graph = &view->planner->graph;
    if (task->dated ? may_head_convoy(graph, task) : graph->waiting > 1)
        return fmax(task->due_us, view->horizon.end_us - incr_best_us(task));
    const double behind_us =
        fmax(PATH_MARGIN * task->path_us, view->horizon.work_us - view->ready_us);
    return fmax(fmin(task->due_us, behind_us), view->horizon.unseen_us);
}

bool incr_may_be_overtaken(const struct incr_view *view, const struct incr_task *task)
{
    const struct incr_planner *planner = view->planner;
    return planner->takes - task->queued.takes < OVERTAKINGS * planner->machine->worker_count;
}
