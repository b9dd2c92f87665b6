/* When an idle worker asks again. Idle workers spin, and must not do so on the policy's lock. */
#ifndef INCR_PLACE_IDLE_H
#define INCR_PLACE_IDLE_H

#include "scheduler/place/state.h"

/* Something happened that may change a worker's mind. The `urgent` devices hear of it at once, and
 * the others after their rest. */
void incr_idle_stir(struct incr_planner *planner, uint32_t urgent, double now_us);

/* The devices that should hear at once of the ready task. */
uint32_t incr_idle_suited(const struct incr_planner *planner, const struct incr_task *task);

/* The worker asks for a task. */
void incr_idle_ask(struct incr_planner *planner, int worker, double now_us);

/* `device` leaves a task to `rival`. If that one is idle and does not take it, it is asked again.
 */
void incr_idle_await(struct incr_planner *planner, int device, int rival);

/* Whether `rival` is idle and has declined, so that `device` would wait for it in vain. */
bool incr_idle_has_passed(const struct incr_planner *planner, int rival, int device);

/* Those of the `devices` that the worker may leave a task to. */
uint32_t incr_idle_may_answer(const struct incr_planner *planner, int worker, uint32_t devices);

static inline bool incr_idle_has_worker(const struct incr_planner *planner, int device)
{
    return planner->devices[device].load.held < planner->plan.prices.members[device];
}

/* The worker got a task; or it got none, and the shortest that it declined takes `time_us`. */
void incr_idle_serve(struct incr_planner *planner, int worker);
void incr_idle_decline(struct incr_planner *planner, int worker, double time_us, double now_us);

/* Cores that share brief tasks spend longer on each other's locks and caches than on the tasks, so
 * an idle one stays out while those at work keep up. */
bool incr_idle_would_crowd(const struct incr_planner *planner, int worker, double now_us);

#endif
