/* Every tuning constant of placement. docs/policy.md gives the rules that use them. */
#ifndef INCR_PLACE_CONSTANTS_H
#define INCR_PLACE_CONSTANTS_H

/* Taking a task (judge.c, view.c) */

/* A device only helps with a task that another would run this many times faster. */
static const double HELPER_RATIO = 2;
/* The least chance that the run is delayed by help with a task that others wait for. */
static const double DELAY_CHANCE = 0.003;
/* Any help delays the run by about one decision, so it has to save more than that. */
static const double DECISION_US = 1;
/* An accelerator's time loses e times its worth for each such share of it that is idle. */
static const double IDLE_SHARE = 0.05;

/* Choosing among tasks (score.c) */

/* A task may be overtaken by this many of lower priority for each worker, if that spares a device.
 */
static const double OVERTAKINGS = 2;
/* A task that is worth twice as much here may go ahead by this share of the work that is left. */
static const double BEND_SHARE = 0.05;

/* Prefetching (feed.c) */

/* An accelerator fetches while its stock of runnable work is below this many times the fetch. */
static const double STOCK_FETCHES = 100;
/* It takes a task from another accelerator whose backlog is longer by this many times the fetch. */
static const double STEAL_FETCHES = 7;
/* A link's time counts this many times an accelerator's, since its queue is what others wait in, */
static const double LINK_WEIGHT = 10;
/* unless the transfer is below this share of the task's time, and hides behind it. */
static const double HIDDEN_SHARE = 0.3;
/* Data that is still being written may fill this share of a memory. The rest is for inputs. */
static const double MEMORY_SHARE = 0.6;

/* Idle workers (idle.c) */

/* A core that declines a task waits this share of that task's time before it looks again. */
static const double REST_SHARE = 0.02;

#endif
