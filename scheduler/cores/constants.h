/* Every tuning constant of the cores' queues. docs/policy.md gives the rules that use them. */
#ifndef INCR_CORES_CONSTANTS_H
#define INCR_CORES_CONSTANTS_H

/* About what it takes to wake a core. A task below this length is brief. */
enum {
    BRIEF_US = 100
};
/* Taking a task from another core costs about this, and 1 us for every so many bytes of its data.
 */
static const double STEAL_US = 1;
static const double CACHED_BYTES_PER_US = 5000;
/* If all of a task's time went to that, it could go ahead of this many tasks for each core. */
static const double NEAR_TURNS = 32;

#endif
