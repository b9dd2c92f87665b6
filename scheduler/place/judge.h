/* Whether a worker should take a task: the run must lose no more by that than if the task were left
 * to the best other device, or else what it teaches must be worth the difference. */
#ifndef INCR_PLACE_JUDGE_H
#define INCR_PLACE_JUDGE_H

#include "scheduler/place/offer.h"
#include "scheduler/place/view.h"

/* Also records the reason, or the cause of a refusal, in the offer. */
bool incr_judge(const struct incr_view *view, struct incr_offer *offer);

/* The implementation to run: the fastest, unless another is worth a trial. */
int incr_judge_implementation(const struct incr_view *view, const struct incr_offer *offer);

#endif
