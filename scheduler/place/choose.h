/* Which ready task a worker runs next. */
#ifndef INCR_PLACE_CHOOSE_H
#define INCR_PLACE_CHOOSE_H

#include "scheduler/place/offer.h"
#include "scheduler/place/view.h"

/* If the result has no task, its `time_us` is the shortest that was declined, or 0. */
struct incr_offer incr_choose(const struct incr_view *view);

#endif
