/* When an idle worker asks again. Idle workers spin, and must not do so on the policy's lock. */
#ifndef INCR_PLACE_IDLE_H
#define INCR_PLACE_IDLE_H

#include "scheduler/place/state.h"

/* Needs no lock. False if asking would surely give the worker nothing. */
bool incr_idle_has_news(const struct incr_planner *planner, int worker, double now_us);

/* Something happened that may change a worker's mind. The `urgent` devices hear of it at once, and
 * the others after their rest. */
void incr_idle_stir(struct incr_planner *planner, uint32_t urgent, double now_us);

/* The devices that should hear at once of the ready task. */
uint32_t incr_idle_suited(const struct incr_task *task);

static inline bool incr_idle_has_worker(const struct incr_planner *planner, int device)
{
    return planner->devices[device].load.held < planner->plan.prices.members[device];
}

/* The worker got a task; or it got none, and the shortest that it declined takes `time_us`. One
 * that is `fussy` had a task of its own to compare with. */
void incr_idle_serve(struct incr_planner *planner, int worker);
void incr_idle_decline(struct incr_planner *planner, int worker, bool fussy, double time_us,
                       double now_us);

/* For runtimes whose idle workers sleep: puts those to wake in `workers`, and returns how many. */
int incr_idle_sleepers(const struct incr_planner *planner, int *workers);

#endif
