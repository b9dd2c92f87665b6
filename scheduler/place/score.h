/* Which of two tasks a worker prefers: the higher priority; then its own work before a task that it
 * would only help with; then the higher score. */
#ifndef INCR_PLACE_SCORE_H
#define INCR_PLACE_SCORE_H

#include "scheduler/place/offer.h"
#include "scheduler/place/view.h"

/* For running the task, which takes `busy_us` with its transfers. */
void incr_score_run(const struct incr_view *view, struct incr_offer *offer, double busy_us);

/* For fetching its data, which takes `busy_us` of the device and its link, weighed together. */
void incr_score_fetch(const struct incr_view *view, struct incr_offer *offer, double busy_us);

/* `best` may have no task. */
bool incr_is_better(const struct incr_offer *offer, const struct incr_offer *best);

/* Puts `offer` in place of `*best` if it is better, and if the worker should take it. Until `*best`
 * has a task, its `time_us` is the shortest that was declined. */
void incr_consider(const struct incr_view *view, struct incr_offer *offer, struct incr_offer *best);

#endif
