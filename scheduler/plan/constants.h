/* Every tuning constant of the plan. docs/policy.md gives the rules that use them. */
#ifndef INCR_PLAN_CONSTANTS_H
#define INCR_PLAN_CONSTANTS_H

/* A rebuild's steps take 30 to 100 ns each. A submission or the end of a task earns this many, */
static const double STEPS_PER_EVENT = 4;
/* and so does each microsecond in which the plan is out of date. */
static const double STEPS_PER_US = 0.5;
/* One call takes at most this many, since it holds the policy's lock. */
static const double SLICE_STEPS = 512;
/* Following a task takes up to 7 us, mostly in cache misses. On cores, a shorter one is not worth
 * it. */
static const double PLANNED_US = 500;
/* A path is short of slack unless it has this many times its length: times vary, and workers are
 * not free at once. */
static const double PATH_MARGIN = 2;
/* Results on their way home get this share of the links, since inputs are still coming in. */
static const double HOMEWARD_SHARE = 0.5;
/* A link's load, and an accelerator's idleness, are means over this share of the run. */
static const double RECENT_SHARE = 0.1;
/* A program that has been submitting through a window is taken to go on for this share as long. */
static const double STREAM_FORECAST = 0.25;
/* If its tasks depend on each other, this share of the horizon is kept for unseen successors. */
static const double UNSEEN_SHARE = 0.4;

#endif
