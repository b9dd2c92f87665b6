/* The folder in which StarPU calibrates, away from the user's models:
 *   bus/              one bus calibration, linked from each folder of models
 *   home/             stands in for the user's, which StarPU searches whatever else it is told
 *   first/            the models of an uncalibrated run; emptied before each
 *   calibrated-HASH/  calibrated models, for each set of column variables
 *   stdout, stderr    of the latest run
 * Errors end the program. */
#ifndef INCR_COMPARE_WORKSPACE_H
#define INCR_COMPARE_WORKSPACE_H

#include "apps/incr/environment.h"
#include "apps/incr/places.h"

/* Works in `kept_folder`, which is made if need be, or with NULL in the scratch folder. */
struct incr_place incr_workspace_open(const char *kept_folder);

/* Points StarPU at the models kept under `key`, or with NULL at no models at all. */
void incr_workspace_select_models(const char *root, const char *key,
                                  struct incr_environment *environment);

#endif
