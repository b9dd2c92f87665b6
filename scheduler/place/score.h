/* Which of two tasks a worker prefers. Scores are logarithms, so their terms are factors. */
#ifndef INCR_PLACE_SCORE_H
#define INCR_PLACE_SCORE_H

#include "scheduler/place/offer.h"
#include "scheduler/place/view.h"

/* What the task is worth to the machine, over the `busy_us` that it takes of the device or of its
 * link, and over its `slack_us` unless the device only helps with it. */
double incr_score(const struct incr_view *view, const struct incr_offer *offer, double busy_us,
                  double slack_us);

/* `best` may have no task. */
bool incr_is_better(const struct incr_offer *offer, const struct incr_offer *best);

/* Puts `offer` in place of `*best` if it is better, and if the worker should take it. Until `*best`
 * has a task, its `time_us` is the shortest that was declined. */
void incr_consider(const struct incr_view *view, struct incr_offer *offer, struct incr_offer *best);

#endif
