/* What it would take to run one task on one device. */
#ifndef INCR_PLACE_OFFER_H
#define INCR_PLACE_OFFER_H

#include "scheduler/place/state.h"

/* Without a task, it stands for no offer. */
struct incr_offer {
    struct incr_task *task;
    int device;
    double time_us;
    double fetch_us;  /* for the inputs that are not there */
    double share_us;  /* this task's part of that */
    double return_us; /* for its result to reach whoever waits for it */
    double toll_us;   /* those transfers at the links' prices, in microseconds of the whole run */
    double home_us;   /* its part of a trip home that the program will have to wait for */

    /* Set by score.c. */
    bool helps; /* another device would be much faster */
    bool waits; /* its priority need not count yet */
    double score;

    /* Set by incr_judge(). */
    enum incr_reason reason;
    enum incr_refusal refusal;
    int rival; /* the best other device, or -1 */
    double rival_us, slack_us;
};

struct incr_offer incr_offer_of(const struct incr_planner *planner, struct incr_task *task,
                                int device);

/* Whether another device would run the group's tasks much faster, so that this one only helps. */
bool incr_is_helper(const struct incr_group *group, int device);

/* The task's time on its fastest device by the latest figures; 0 if that is not measured. */
double incr_measured_best_us(const struct incr_task *task);

/* The memory that `datum`, which must be somewhere, would be copied to `node` from. */
static inline int incr_source_of(const struct incr_machine *machine, const struct incr_datum *datum,
                                 int node)
{
    const uint32_t settled = datum->nodes & ~datum->arriving,
                   nodes = settled ? settled : datum->nodes;
    int source = __builtin_ctz(nodes);
    INCR_EACH_BIT (from, nodes & (nodes - 1))
        if (machine->links[from][node].us_per_byte < machine->links[source][node].us_per_byte)
            source = from;
    return source;
}

#endif
