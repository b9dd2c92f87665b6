/* What a microsecond of each worker and of each link is worth, in microseconds of the whole run. */
#ifndef INCR_PLAN_PRICE_H
#define INCR_PLAN_PRICE_H

#include "scheduler/graph/group.h"

/* Prices follow from this many groups at most, which then stand for all. */
enum {
    INCR_PRICED_GROUPS = 24
};

struct incr_link_price {
    float booked_us; /* transfers requested since the last pricing */
    float load;      /* the share of its recent time that it was busy */
    float price;
};

/* All zero is a machine with no worker. */
struct incr_prices {
    uint32_t devices;                /* those with a member */
    int members[INCR_MAX_DEVICES];   /* workers that belong to the context */
    double worker[INCR_MAX_DEVICES]; /* over all members, these add up to 1 */
    double accelerator_share;        /* the accelerators' part of that sum */
    struct incr_link_price links[INCR_MAX_NODES][INCR_MAX_NODES]; /* [from][to] */
};

/* Finds the prices at which the groups' unplaced work, each part on its cheapest device, keeps all
 * devices equally busy. `groups` is a list. Returns the effort, in steps. */
int incr_price_workers(struct incr_prices *prices, struct incr_knowledge *knowledge,
                       const struct incr_group *groups);

/* `weight`, from 0 to 1, is what the last `elapsed_us` count in each link's load. */
void incr_price_links(struct incr_prices *prices, const struct incr_machine *machine,
                      double elapsed_us, double weight);

/* Sets the group's fastest and cheapest devices, and their rates. */
void incr_price_group(const struct incr_prices *prices, struct incr_knowledge *knowledge,
                      struct incr_group *group);

#endif
