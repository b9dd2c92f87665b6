#include "scheduler/plan/price.h"

#include "scheduler/estimate/forecast.h"
#include "scheduler/plan/share.h"

#include <math.h>

/* An accelerator's transfers overlap its tasks, so the longer of the two sets its pace. */
static double rate_of(const struct incr_group *group, int device)
{
    const struct incr_class *class = group->class;
    return fmax(class->forecasts[device].us_per_work,
                class->codelet->usage[device].move_us_per_byte * class->bytes / class->work);
}

int incr_price_workers(struct incr_prices *prices, struct incr_knowledge *knowledge,
                       const struct incr_group *groups)
{
    struct incr_priced_job jobs[INCR_PRICED_GROUPS];
    int count = 0, seen = 0;
    for (; groups && seen++ < 4 * INCR_PRICED_GROUPS && count < INCR_PRICED_GROUPS;
         groups = groups->next_planned)
        if (groups->unplaced) {
            incr_forecasts_of(knowledge, groups->class);
            struct incr_priced_job *job = &jobs[count++];
            job->work = groups->unplaced_work;
            job->devices = groups->eligibility.ability.devices & prices->devices;
            INCR_EACH_BIT (d, job->devices)
                job->us_per_work[d] = rate_of(groups, d);
        }
    INCR_EACH_BIT (d, prices->devices)
        prices->worker[d] = count || !prices->worker[d] ? 1 : prices->worker[d];
    const int steps =
        incr_share_prices(jobs, count, prices->devices, prices->members, prices->worker);
    prices->accelerator_share = 0;
    INCR_EACH_BIT (d, prices->devices & knowledge->machine.accelerators)
        prices->accelerator_share += prices->worker[d] * prices->members[d];
    return steps * (count + 1) * __builtin_popcount(prices->devices) / 2;
}

/* A link that is always busy is worth as much as the accelerators that wait for it. */
void incr_price_links(struct incr_prices *prices, const struct incr_machine *machine,
                      double elapsed_us, double weight)
{
    double worth[INCR_MAX_NODES] = {0};
    INCR_EACH_BIT (d, prices->devices & machine->accelerators)
        worth[machine->devices[d].node] += prices->worker[d] * prices->members[d];
    for (int from = 0; from < machine->node_count; from++)
        for (int to = 0; to < machine->node_count; to++) {
            struct incr_link_price *link = &prices->links[from][to];
            link->load += weight * (link->booked_us / elapsed_us - link->load);
            link->booked_us = 0;
        }
    for (int from = 0; from < machine->node_count; from++)
        for (int to = 0; to < machine->node_count; to++)
            prices->links[from][to].price =
                fmin(1, prices->links[from][to].load + prices->links[to][from].load) *
                worth[machine->nodes[to].remote ? to : from];
}

void incr_price_group(const struct incr_prices *prices, struct incr_knowledge *knowledge,
                      struct incr_group *group)
{
    const struct incr_forecast *forecasts = incr_forecasts_of(knowledge, group->class);
    group->cheapest = group->fastest[0] = group->fastest[1] = -1;
    group->best_us_per_work = group->fluid_us_per_work = 0;
    INCR_EACH_BIT (d, group->eligibility.ability.devices & prices->devices) {
        const double rate = forecasts[d].us_per_work, cost = prices->worker[d] * rate_of(group, d);
        int16_t *fastest = &group->fastest[knowledge->machine.devices[d].accelerator];
        if (*fastest < 0 || rate < forecasts[*fastest].us_per_work)
            *fastest = d;
        if (group->cheapest < 0 || rate < group->best_us_per_work)
            group->best_us_per_work = rate;
        if (group->cheapest < 0 || cost < group->fluid_us_per_work) {
            group->cheapest = d;
            group->fluid_us_per_work = cost;
        }
    }
}
