/* The tasks that a worker holds, from their placement to their end. */
#ifndef INCR_PLACE_SEAT_H
#define INCR_PLACE_SEAT_H

#include "scheduler/place/offer.h"

/* Takes the offer's task out of its group and queue, and appends it to its worker's plan. */
void incr_seat_place(struct incr_planner *planner, const struct incr_offer *offer,
                     int implementation, double now_us);

/* The worker's next planned task, which can no longer be taken back; NULL if there is none. */
struct incr_task *incr_seat_hand_over(struct incr_seat *seat);

/* Returns the worker's planned tasks to their queues. */
void incr_seat_recall(struct incr_planner *planner, int worker);

void incr_seat_release(struct incr_planner *planner, struct incr_task *task);

#endif
