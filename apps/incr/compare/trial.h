/* One run of one column, and what came of it. */
#ifndef INCR_COMPARE_TRIAL_H
#define INCR_COMPARE_TRIAL_H

#include "apps/incr/compare/contest.h"

enum incr_purpose {
    INCR_WARM_UP,
    INCR_CALIBRATION,
    INCR_TIMED_RUN,
};

struct incr_trial {
    const struct incr_contest *contest;
    const char *workspace;
    struct incr_column *column;
    enum incr_purpose purpose;
    unsigned hybrid_cpus; /* as for incr_column_select */
    double cutoff_s;      /* when to stop a run that is far behind; 0: never */
};

/* Records the run's workers in the column, and a timed run's figures. If the run is no good, gives
 * the column a status that says why and returns false. Ends `incr` on Ctrl-C, or if the program
 * cannot be started at all. */
bool incr_trial_run(const struct incr_trial *trial);

#endif
