/* One ready task, as one worker would run it. */
#ifndef INCR_PLACE_OFFER_H
#define INCR_PLACE_OFFER_H

#include "scheduler/place/move.h"
#include "scheduler/place/survey.h"

struct incr_offer {
    struct incr_task *task;
    int worker, device;
    uint32_t ahead; /* tasks before it in its queue */
    double time_us; /* on this worker, transfers aside */
    double best_us; /* on the fastest device */
    struct incr_move move;
    bool retry; /* it would be declined, but the device deserves another try */
};

#endif
