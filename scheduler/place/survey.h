/* The state of the run at one moment: each worker's backlog, and the time that is left. */
#ifndef INCR_PLACE_SURVEY_H
#define INCR_PLACE_SURVEY_H

#include "scheduler/place/state.h"

struct incr_survey {
    double now_us;
    double quiet_us;        /* since anything last happened */
    double horizon_us;      /* a lower bound on the time that the submitted tasks still take */
    double coming_us;       /* work that is not submitted yet, but likely to be */
    double unseen_after_us; /* the least that waits behind any task, counting those */
    double stretch; /* a path takes this many times its tasks' best times, since they queue */

    const struct incr_task *critical_on_core; /* of those on cores, the one with the longest path */
    bool core_work_pending;                   /* some unplaced task runs best on a core */
};

/* Also refreshes the active groups, each seat's `backlog_us` and each site's `soonest`. */
struct incr_survey incr_survey(struct incr_planner *planner, double now_us);

#endif
