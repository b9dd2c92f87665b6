/* Whether a worker should take a task or leave it to others. */
#ifndef INCR_PLACE_ACCEPT_H
#define INCR_PLACE_ACCEPT_H

#include "scheduler/place/offer.h"

/* INCR_REFUSAL_NONE if the worker should take it. */
enum incr_refusal incr_refusal_of(const struct incr_planner *planner,
                                  const struct incr_survey *survey, const struct incr_offer *offer);

#endif
