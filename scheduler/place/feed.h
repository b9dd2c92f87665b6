/* Which data travels next. An accelerator's link works ahead while it computes, and what it runs is
 * settled last, among the tasks whose data has arrived. */
#ifndef INCR_PLACE_FEED_H
#define INCR_PLACE_FEED_H

#include "scheduler/place/offer.h"
#include "scheduler/place/view.h"

/* Notes which of the device's prefetches have ended, and leaves further ones as errands. */
void incr_feed(const struct incr_view *view);

/* The thread that made the task ready has started its inputs for main memory. */
void incr_feed_note_cores(struct incr_planner *planner, struct incr_task *task);

/* Whether the task has to run on the accelerator that it was prefetched to. */
bool incr_feed_binds(const struct incr_planner *planner, const struct incr_task *task);

/* Whether a prefetch ties the task to another memory than the worker's. One that outlived its task
 * could block a program that pauses or stops StarPU, so it has to end before the task may move. */
bool incr_feed_ties(const struct incr_view *view, const struct incr_task *task);

/* Books the transfers that bring the offer's inputs to its device. */
void incr_feed_book(struct incr_planner *planner, const struct incr_offer *offer);

/* The task leaves the ready ones. Returns how long its prefetch has been under way; -1 if none is.
 */
double incr_feed_forget(struct incr_planner *planner, const struct incr_task *task, double now_us);

#endif
