/* An application's result: one object, printed as JSON or as lines of "key: value". */
#ifndef INCR_COMMON_RESULT_H
#define INCR_COMMON_RESULT_H

#include "apps/common/options.h"
#include "apps/common/runtime.h"

#include <jansson.h>

/* Prints the application's `fields`, which it frees, then those that all applications share:
 * precision, policy, cpu_workers, opencl_workers, seconds, whole_run_s and, with --check, "check":
 * "passed". So call it only once the check has passed; a failed one ends in incr_fail(). */
void incr_result_print(json_t *fields, const struct incr_options *options,
                       const struct incr_run *run);

#endif
