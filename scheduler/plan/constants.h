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
/* A link's load, and an accelerator's idleness, are means over this share of the run. */
static const double RECENT_SHARE = 0.1;
/* What cannot be seen is taken to add this share: to the run so far, for the tasks still to come
 * through a window; and to the horizon, for their paths, or for whoever waits for a result. */
static const double UNSEEN_SHARE = 0.4;

#endif
