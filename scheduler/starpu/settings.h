/* What the environment tells the policy. */
#ifndef INCR_STARPU_SETTINGS_H
#define INCR_STARPU_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

/* Names a folder that gets a copy of each report, for `incr run --summary` and the Python package.
 */
#define INCR_REPORTS_VARIABLE "INCR_PRIVATE_REPORTS"

struct incr_settings {
    bool summary;
    char report[PATH_MAX]; /* with its fields filled in; empty for none */
    char copies[PATH_MAX]; /* that folder; empty for none */
    char host[HOST_NAME_MAX + 1];
    int rank;         /* -1 without an MPI launcher */
    bool cleaner_off; /* STARPU_MINIMUM_CLEAN_BUFFERS=0 */
};

/* A malformed or unknown STARPU_INCREMENTAL_* variable is named on stderr, and ignored. */
void incr_settings_read(struct incr_settings *settings);

#endif
