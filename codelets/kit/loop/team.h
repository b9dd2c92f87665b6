/* Runs brief work on several cores, with no task for each run. The caller stands in for the first
 * CPU worker. Each other member is a task that stays on its worker from one run to the next, and
 * leaves when runs cease or another task is ready. The caller does the part of any that is absent.
 */
#ifndef INCR_LOOP_TEAM_H
#define INCR_LOOP_TEAM_H

#include "codelets/kit/loop/size/sizer.h"

struct incr_team_work {
    void (*run)(void *context, int member, struct incr_span span);
    void *context;
    uint64_t units;
    uint64_t step_units; /* the most in one call */
    int size;            /* at most the number of CPU workers */
    bool has_spare_core; /* if not, the first worker sleeps and leaves its core to the caller */
};

void incr_team_run(const struct incr_team_work *work);

/* Lets the members go at once. */
void incr_team_dismiss(void);

#endif
