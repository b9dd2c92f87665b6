#include "scheduler/place/offer.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/place/constants.h"

static double price_of(const struct incr_planner *planner, int from, int to)
{
    return planner->plan.prices.links[from][to].price;
}

/* A copy on an accelerator serves all the tasks that will use it, and as many rounds again as the
 * program has come back to the data so far. */
static void add_input(const struct incr_planner *planner, struct incr_offer *offer,
                      const struct incr_datum *datum, int node)
{
    const struct incr_machine *machine = planner->machine;
    const int from = incr_source_of(machine, datum, node);
    const double in_us = incr_transfer_us(machine, from, node, datum->bytes);
    const double share_us =
        machine->nodes[node].remote ? in_us / (datum->pending + datum->rounds) : in_us;
    offer->fetch_us += in_us;
    offer->share_us += share_us;
    offer->toll_us += share_us * price_of(planner, from, node);
}

/* A core's result goes back to the accelerator that was working on it. An accelerator's goes home
 * in the end: beside other tasks if the program sends it, and otherwise while everything waits. */
static void add_output(const struct incr_planner *planner, struct incr_offer *offer,
                       const struct incr_datum *datum, int node)
{
    const struct incr_machine *machine = planner->machine;
    if (!machine->nodes[node].remote) {
        if (machine->nodes[datum->owner].remote && datum->pending + datum->rounds > 1) {
            const double back_us = incr_transfer_us(machine, node, datum->owner, datum->bytes);
            offer->return_us += back_us;
            offer->toll_us += back_us * price_of(planner, node, datum->owner);
        }
        return;
    }
    if (datum->home < 0 || datum->home == node)
        return;
    const double out_us = incr_transfer_us(machine, node, datum->home, datum->bytes) /
                          (datum->writers + datum->rounds);
    if (planner->plan.results_leave) {
        offer->toll_us += out_us * price_of(planner, node, datum->home);
        offer->return_us += offer->task->due_us ? 0 : out_us; /* a due time includes it */
    } else {
        offer->home_us += out_us;
    }
}

struct incr_offer incr_offer_of(const struct incr_planner *planner, struct incr_task *task,
                                int device)
{
    const int node = planner->machine->devices[device].node;
    const double rate =
        incr_forecasts_of(planner->knowledge, task->group->class)[device].us_per_work;
    struct incr_offer offer = {
        .task = task, .device = device, .time_us = rate * incr_effort(task), .rival = -1};
    for (int i = 0; planner->machine->node_count > 1 && i < task->use_count; i++) {
        const struct incr_datum *datum = incr_datum_of(&planner->graph, task->uses[i]);
        if (incr_is_missing(datum, task->uses[i], node))
            add_input(planner, &offer, datum, node);
        if (task->uses[i].writes)
            add_output(planner, &offer, datum, node);
    }
    return offer;
}

/* The group's fastest forecast, which may be newer than the plan; NULL if no device can run it. */
static const struct incr_forecast *fastest_of(const struct incr_group *group)
{
    const struct incr_forecast *forecasts = group->class->forecasts;
    const struct incr_forecast *core = group->fastest[0] < 0 ? NULL : &forecasts[group->fastest[0]];
    const struct incr_forecast *other =
        group->fastest[1] < 0 ? NULL : &forecasts[group->fastest[1]];
    return core && !(other && other->us_per_work < core->us_per_work) ? core : other;
}

bool incr_is_helper(const struct incr_group *group, int device)
{
    const struct incr_forecast *fastest = fastest_of(group);
    return fastest &&
           HELPER_RATIO * fastest->us_per_work < group->class->forecasts[device].us_per_work;
}

double incr_measured_best_us(const struct incr_task *task)
{
    const struct incr_forecast *fastest = fastest_of(task->group);
    return fastest && fastest->basis == INCR_BASIS_MEASURED
               ? fastest->us_per_work * incr_effort(task)
               : 0;
}
