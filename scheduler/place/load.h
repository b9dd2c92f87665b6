/* What each device has in hand, and so how soon it can start another task. */
#ifndef INCR_PLACE_LOAD_H
#define INCR_PLACE_LOAD_H

#include "scheduler/graph/group.h"
#include "scheduler/graph/task.h"

/* All zero is a device that has had no task. */
struct incr_load {
    struct incr_task *oldest, *newest; /* its placed tasks */
    int held;
    int occupations;    /* those, and the fetches under way */
    double ends_us;     /* the sum of their ends, as expected when they were placed */
    double emptied_us;  /* when one of them last ended */
    double gaps_us;     /* its times without any, the older ones faded ... */
    double refilled_us; /* ... as of the end of the latest */
};

struct incr_backlog {
    double left_us; /* what its tasks should still take, summed */
    double wait_us; /* until one of its workers could start another */
};

/* A fetch begins, or ends: a device that waits for its link does not lack work. Gaps fade over
 * `recent_us`. */
void incr_load_occupy(struct incr_load *load, double recent_us, double now_us);
void incr_load_relieve(struct incr_load *load, double now_us);

/* Set the task's `placed` first. */
void incr_load_add(struct incr_load *load, struct incr_task *task, double recent_us);
void incr_load_remove(struct incr_load *load, struct incr_task *task, double now_us);

/* For the wait, a task that is overdue is taken to last as long again. */
struct incr_backlog incr_load_backlog(const struct incr_load *load,
                                      const struct incr_machine *machine, int device, int members,
                                      double now_us);

/* About what share of the last `recent_us` the device had nothing to run or to fetch. */
double incr_load_idle_share(const struct incr_load *load, double recent_us, double now_us);

#endif
