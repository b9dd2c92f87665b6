#include "scheduler/plan/price.h"

#include "scheduler/estimate/forecast.h"

#include <math.h>

/* The split of the work is first soft, so that prices move far, and is then sharpened in stages. */
enum {
    STAGES = 5,
    STEPS_PER_STAGE = 3
};
/* Keeps the price of a device with nothing to do above zero. */
static const double LEAST_LOAD = 1e-3;

/* An accelerator's transfers overlap its tasks, so the longer of the two sets its pace. */
static double rate_of(const struct incr_group *group, int device)
{
    const struct incr_class *class = group->class;
    return fmax(class->forecasts[device].us_per_work,
                class->codelet->usage[device].move_us_per_byte * class->bytes / class->work);
}

/* Adds the group's work to the devices' loads. Each takes a part in proportion to its speed, over
 * its cost to the power 2^stage. */
static void split(const struct incr_prices *prices, const struct incr_group *group, int stage,
                  double *loads_us)
{
    const uint32_t devices = group->eligibility.devices & prices->devices;
    double appeal[INCR_MAX_DEVICES], least_cost = INFINITY, speed = 0;
    INCR_EACH_BIT (d, devices)
        least_cost = fmin(least_cost, prices->worker[d] * rate_of(group, d));
    INCR_EACH_BIT (d, devices) {
        const double rate = rate_of(group, d);
        appeal[d] = least_cost / (prices->worker[d] * rate);
        for (int i = 0; i < stage; i++)
            appeal[d] *= appeal[d];
        speed += appeal[d] * prices->members[d] / rate;
    }
    INCR_EACH_BIT (d, devices)
        loads_us[d] += group->unplaced_work * appeal[d] / speed;
}

/* Raises the price of a device that would end late, and lowers that of one that would idle. */
static void adjust(struct incr_prices *prices, const double *loads_us, int stage)
{
    double longest_us = 0, total = 0;
    INCR_EACH_BIT (d, prices->devices)
        longest_us = fmax(longest_us, loads_us[d]);
    INCR_EACH_BIT (d, prices->devices) {
        double factor = longest_us > 0 ? fmax(loads_us[d] / longest_us, LEAST_LOAD) : 1;
        for (int i = 0; i < stage; i++)
            factor = sqrt(factor);
        prices->worker[d] *= factor;
        total += prices->worker[d] * prices->members[d];
    }
    INCR_EACH_BIT (d, prices->devices)
        prices->worker[d] /= total;
}

int incr_price_workers(struct incr_prices *prices, struct incr_knowledge *knowledge,
                       const struct incr_group *groups)
{
    const struct incr_group *priced[INCR_PRICED_GROUPS];
    int count = 0, seen = 0;
    for (; groups && seen++ < 4 * INCR_PRICED_GROUPS && count < INCR_PRICED_GROUPS;
         groups = groups->next_planned)
        if (groups->unplaced) {
            incr_forecasts_of(knowledge, groups->class);
            priced[count++] = groups;
        }
    INCR_EACH_BIT (d, prices->devices)
        prices->worker[d] = count || !prices->worker[d] ? 1 : prices->worker[d];
    const int device_count = __builtin_popcount(prices->devices);
    const int steps = device_count > 1 && count ? STAGES * STEPS_PER_STAGE : 1;
    for (int step = 0; step < steps; step++) {
        double loads_us[INCR_MAX_DEVICES] = {0};
        for (int i = 0; i < count; i++)
            split(prices, priced[i], step / STEPS_PER_STAGE, loads_us);
        adjust(prices, loads_us, step / STEPS_PER_STAGE);
    }
    prices->accelerator_share = 0;
    INCR_EACH_BIT (d, prices->devices & knowledge->machine.accelerators)
        prices->accelerator_share += prices->worker[d] * prices->members[d];
    return steps * (count + 1) * device_count / 2;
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
    INCR_EACH_BIT (d, group->eligibility.devices & prices->devices) {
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
