/* Every tuning constant of placement. docs/policy.md gives the rules that use them. */
#ifndef INCR_PLACE_CONSTANTS_H
#define INCR_PLACE_CONSTANTS_H

/* Taking a task (judge.c, view.c) */

/* A device only helps with a task that another would run this many times faster. */
static const double HELPER_RATIO = 2;
/* A due time assumes that successors queue behind all the work that is as urgent. They can often
 * overtake, so it counts this much, and the bare path behind the task for the rest. */
static const double DUE_WEIGHT = 0.8;
/* Help with a task that others wait for is expected to delay the run by this share of its time, */
static const double EDGE_RISK = 0.003;
/* by this share more if it uses up all of the task's slack, */
static const double SLACK_RISK = 0.02;
/* and by this share more if it is a retry, which goes against what is known. */
static const double RETRY_RISK = 0.3;
/* Any help delays the run by about one decision, so it has to save more than that. */
static const double DECISION_US = 1;
/* An accelerator's time loses e times its worth for each such share of it that is idle. */
static const double IDLE_SHARE = 0.05;

/* Choosing among tasks (choose.c) */

/* Between tasks that suit a device equally, it leans this much to those the other kind is bad at.
 */
static const double ADVANTAGE_WEIGHT = 0.1;
/* Once this share of tasks waits for things unseen, the program's priorities know better. */
static const double GATED_SHARE = 0.1;
/* A core saves a microsecond for every so many bytes that are in its cache. */
static const double CACHED_BYTES_PER_US = 2000;

/* Prefetching (feed.c) */

/* An accelerator fetches while its stock of runnable work is below this many times the fetch. */
static const double STOCK_FETCHES = 100;
/* It takes a task from another accelerator whose backlog is longer by this many times the fetch. */
static const double STEAL_FETCHES = 3;
/* A link's time counts this many times an accelerator's, since its queue is what others wait in, */
static const double LINK_WEIGHT = 10;
/* unless the transfer is below this share of the task's time, and hides behind it. */
static const double HIDDEN_SHARE = 0.3;
/* Data that is still being written may fill this share of a memory. The rest is for inputs. */
static const double MEMORY_SHARE = 0.6;

/* Idle workers (idle.c) */

/* A task shorter than this is not worth a trip to the lock of its own, nor a further core. */
static const double BRIEF_US = 20;
/* A core that declines a task waits this share of that task's time before it looks again. */
static const double REST_SHARE = 0.02;

#endif
